const MOST_ROWS_IN_FULL = 40;

export default function ({ data, parentElement, setTriggerValue }) {
  const kind = (at) => (data.columns[at].numeric ? "number" : "");
  const heading = (column, at) => element("th", { className: kind(at), scope: "col" }, column.title);
  const row = (texts, number) => {
    const cells = texts.map((text, at) => element("td", { className: `${kind(at)} ${text.length < 24 ? "short" : "long"}` }, text));
    cells.forEach((cell, at) => {
      cell.classList.toggle("zero", texts[at] === "0%");
      cell.classList.toggle("nothing", texts[at] === "–");
      cell.dataset.heading = data.columns[at].title;
    });
    const made = element("tr", {}, ...cells);
    if (data.picks) {
      cells[0].replaceChildren(element("button", { type: "button" }, texts[0]));
      made.className = "pickable";
      made.onclick = () => setTriggerValue("picked", data.picks[number]);
    }
    return made;
  };
  const table = element(
    "table",
    { ariaLabel: data.name },
    element("thead", {}, element("tr", {}, ...data.columns.map(heading))),
    element("tbody", {}, ...data.rows.map(row)),
  );
  const frame = parentElement.querySelector(".frame") ?? parentElement.appendChild(element("div", {}));
  frame.className = `frame ${data.rows.length > MOST_ROWS_IN_FULL ? "bounded" : ""} ${data.columns.length < 4 ? "narrow" : ""}`;
  frame.replaceChildren(table);

  // Columns beyond the edge would go unnoticed. So they close up, and failing that, each row becomes a card.
  let fitted;
  const fit = () => {
    if (fitted === frame.offsetWidth) return;
    fitted = frame.offsetWidth;
    for (const layout of ["", "tight", "stacked"]) {
      table.className = layout;
      if (frame.scrollWidth <= frame.clientWidth) break;
    }
  };
  fit();
  const watcher = new ResizeObserver(() => requestAnimationFrame(fit));
  watcher.observe(frame);
  return () => watcher.disconnect();
}
