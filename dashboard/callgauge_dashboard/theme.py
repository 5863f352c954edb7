"""The look of the pages. The colours of data are in ``callgauge.colours``."""

ROLE_SHAPES = {"caller": "circle", "expert": "square", "crowd": "triangle-up"}
INK = "currentColor"
"""The colour of the page's text."""

THEME = {
    "theme.baseFontSize": 15,
    "theme.baseRadius": "0.4rem",
    "theme.headingFontSizes": ["1.75rem", "1.25rem", "1.05rem", "1rem", "1rem", "1rem"],
    "theme.headingFontWeights": [700, 600, 600, 600, 600, 600],
    "theme.metricValueFontSize": "1.7rem",
    "theme.light.primaryColor": "#33507a",
    "theme.light.textColor": "#1f2530",
    "theme.light.secondaryBackgroundColor": "#f2f4f7",
    "theme.dark.primaryColor": "#6189c7",
    "theme.dark.backgroundColor": "#12151b",
    "theme.dark.secondaryBackgroundColor": "#1e232d",
    "theme.dark.textColor": "#e9ecf1",
}
