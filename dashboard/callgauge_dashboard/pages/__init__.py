"""One module or folder for each page. Each has ``show(view)``: the answer, then the chart, then the table."""
