"""What can be measured of how the pages look."""

from playwright.sync_api import expect

CUT_OFF = """() => [...document.querySelectorAll("svg.marks text")].filter((text) => {
  const own = text.getBoundingClientRect(), chart = text.closest("svg").getBoundingClientRect();
  return own.width && (own.left < chart.left - 1 || own.right > Math.min(chart.right, innerWidth) + 1);
}).map((text) => text.textContent)"""
HIDES_CELLS = """tables => tables.filter(({ parentElement: frame }) =>
  frame.scrollWidth > frame.clientWidth || frame.scrollHeight > frame.clientHeight
).map((table) => table.ariaLabel)"""
COLOURS = "each => ['color', 'backgroundColor'].map((name) => getComputedStyle(each)[name].match(/[\\d.]+/g))"


def contrast(element):
    """As WCAG 2 defines it."""

    def luminance(colour):
        shares = [float(part) / 255 for part in colour[:3]]
        linear = [each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in shares]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    darker, lighter = sorted(map(luminance, element.evaluate(COLOURS)))
    return (lighter + 0.05) / (darker + 0.05)


def test_on_a_phone_no_legend_label_panel_or_column_is_cut_off(tab, versions):
    tab.page.set_viewport_size({"width": 360, "height": 740})
    pages = [("", {}, 3), ("ratings", {"rubric": "mood"}, 4), ("predictions", {"section": "Every rubric"}, 1)]
    pages.append(("compare", {}, 2))
    for path, choices, charts in pages:
        tab.open(path, study=versions, **choices).main.locator("svg.marks").nth(charts - 1).wait_for()
        assert tab.page.evaluate(CUT_OFF) == []
        expect(tables := tab.main.get_by_role("table")).not_to_have_count(0)
        assert tables.evaluate_all(HIDES_CELLS) == []


def test_filled_buttons_and_chosen_values_can_be_read_in_the_dark(tab):
    tab.page.emulate_media(color_scheme="dark")
    tab.open("runs", task="pizza")
    assert tab.page.get_by_test_id("stApp").evaluate("app => getComputedStyle(app).colorScheme") == "dark"
    for element in (tab.page.get_by_role("button", name="Launch"), tab.page.locator("[data-tag]:visible")):
        assert contrast(element) >= 4.5
