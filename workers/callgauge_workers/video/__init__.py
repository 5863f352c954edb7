"""Picture analysis: plain functions over arrays, and the face tracker."""
