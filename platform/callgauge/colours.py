"""What each colour means, in the dashboard and the report alike.

They suit light and dark pages, and differ in lightness as well as hue, so that every pair stays apart
under simulated protanopia, deuteranopia and tritanopia. Check that again when you change one.
"""

ROLE_COLOURS = {"caller": "#2b83c9", "expert": "#e69f00", "crowd": "#60c090"}
MODEL = "#9c4884"
NEUTRAL = "#8b919c"
