"""A link, a reload and Back show what was seen."""

import re

from playwright.sync_api import expect


def test_a_link_names_every_choice_and_only_those_of_its_page(tab, new_tab):
    tab.open("predictions")
    tab.has_query(study="pilot", target="Quality, by experts", run="2", model="best", section="By task")
    tab.page.get_by_role("tab", name="Mistakes").click()
    tab.table("Recalls").wait_for()
    tab.choose("Task", "pizza")
    tab.sees("task pizza")
    other = new_tab()
    other.page.goto(tab.page.url)
    assert other.rows("Recalls") == tab.rows("Recalls")
    tab.go("Raters").has_query(study="pilot", task="pizza", show="All")


def test_a_link_keeps_a_lists_search_and_page_and_another_order_starts_from_the_first(tab, versions):
    first = tab.table("Calls").get_by_role("button").first
    tab.open("calls", study=versions, sort="By id").page.get_by_role("button", name="Page 2").click()
    expect(first).to_have_text("c25")
    tab.press("c25")
    tab.sees("The call “c25”").page.reload()
    tab.press("All calls")
    expect(first).to_have_text("c25")
    tab.choose("Sort", "Newest first")
    expect(first).to_have_text("c59")

    tab.go("Raters").page.get_by_label("Find a rater").fill("W2")
    tab.page.keyboard.press("Enter")
    tab.has_query(study=versions, search="W2", show="All").page.reload()
    expect(tab.table("Raters").get_by_role("button")).to_have_count(10)


def test_what_a_link_names_and_the_home_lacks_is_said_and_not_replaced(tab):
    tab.page.goto(f"{tab.site}/overview?study=gone")
    tab.sees("The link's study “gone” is not here.")
    expect(tab.answer).to_have_count(0)
    # Not by tab.choose, whose closing Escape empties a list that started empty.
    tab.page.get_by_role("combobox", name="Study").click()
    tab.page.get_by_role("option", name="pilot", exact=True).click()
    tab.sees("Callers rate quality")
    tab.page.goto(f"{tab.site}/predictions?task=pasta&run=99&since=never")
    tab.sees("There is no task 'pasta'. The study has: interview, pizza.").sees("The link's date “never”")
    expect(tab.answer).to_have_count(0)
    tab.press("Clear filters")
    tab.sees("tested on 36 calls").open("predictions", run=99).sees("The link's run “99” is not here")


def test_back_returns_to_the_rubric_and_the_menu_leaves_an_open_call(tab, versions):
    tab.open("ratings", study=versions).choose("Rubric", "Mood")
    tab.sees("Asked about mood").go("Calls").choose("Sort", "By id")
    expect(tab.table("Calls").get_by_role("button").first).to_have_text("c00")
    tab.press("c00")
    tab.sees("The call “c00”").go("Calls").sees("The study has 60 calls.")
    tab.has_query(study=versions, rated="Quality, by callers", sort="By id", page="1")
    for seen in ("The call “c00”", "The study has 60 calls.", "The study has 60 calls.", "Asked about mood"):
        tab.page.go_back()
        tab.sees(seen)


def test_the_first_click_on_clear_filters_after_typing_a_date_clears_them(tab, versions):
    tab.open("calls", study=versions, task="taxi")
    tab.page.get_by_role("spinbutton", name="year, From").click()
    tab.page.keyboard.type("20250302")
    # Where the button is drawn, whatever lies over it.
    box = tab.page.locator("button:visible", has_text="Clear filters").bounding_box()
    tab.page.mouse.click(box["x"] + 30, box["y"] + box["height"] / 2)
    tab.sees("The study has 60 calls.")
    expect(tab.page.get_by_role("spinbutton", name="year, From")).to_have_text("yyyy")


def test_a_click_before_the_choices_are_drawn_keeps_the_links_choices(tab, versions):
    """Streamlit fetches each kind of widget's script apart, and a slow line may bring it late."""
    link = {"study": versions, "task": "taxi", "since": "2025-03-02", "search": "c", "page": "2"}
    link |= {"rated": "Quality, by experts", "sort": "By id"}
    late = []
    scripts = re.compile(r"/(Selectbox|Multiselect|DateInput|TextInput|Pagination)\.[^/]+\.js$")
    tab.page.route(scripts, lambda route: late.append(route))
    tab.open("calls", **link).press("c53")
    tab.sees("The call “c53”").press("All calls")
    tab.sees("29 calls match.")
    # A rerun with every choice on the page, and none of them drawn yet.
    tab.page.keyboard.press("r")
    tab.page.wait_for_timeout(1000)
    tab.settle()
    assert len(late) == 5
    for route in late:
        route.continue_()
    expect(tab.page.get_by_role("textbox", name="Search")).to_have_value("c")
    expect(tab.page.get_by_role("spinbutton", name="year, From")).to_have_text("2025")
    tab.sees("taxi").page.get_by_role("button", name="Page 2").wait_for()
    tab.page.get_by_role("combobox", name="Sort").wait_for()
    tab.press("c53")
    tab.sees("The call “c53”").has_query(**link, call="c53")
