"""Drives the rating page in Chromium as a rater would: by the words on the page."""

from playwright.sync_api import expect

from browsing import PATIENCE_MS

SAVED = "All your answers are saved."


class RatingTab:
    def __init__(self, page):
        self.page, self.faults = page, []
        self.heading, self.status = page.locator("h1"), page.locator(".status")
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", lambda said: "Security Policy" in said.text and self.faults.append(said.text))
        page.on("dialog", lambda dialog: dialog.accept())

    def open(self, url):
        self.page.goto(url)
        expect(self.heading).to_be_visible()
        return self

    def sit_down(self, name):
        self.page.get_by_label("Your name").fill(name)
        return self.press("Start rating").sees(f"{name}, you have rated")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()
        return self

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()
        return self

    def choice(self, code, rubric="quality"):
        return self.page.locator(f'input[name="{rubric}"][value="{code}"]')

    def answer(self, code, rubric="quality"):
        self.choice(code, rubric).click()
        return self

    def saved(self):
        """The answers on the page, once it says that they are saved."""
        expect(self.status).to_have_text(SAVED)
        chosen = self.page.locator(".question input:checked")
        return dict(chosen.evaluate_all("inputs => inputs.map((input) => [input.name, Number(input.value)])"))

    def next_call(self, click="click"):
        before = self.page.locator(".rating").element_handle()
        getattr(self.page.locator("footer .primary"), click)()
        before.wait_for_element_state("hidden")
        return self

    def close(self):
        self.page.close()
        assert self.faults == []
