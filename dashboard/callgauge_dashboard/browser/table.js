export default function ({ data, parentElement, setTriggerValue }) {
  const kind = (at) => (data.columns[at].numeric ? "number" : "");
  const heading = (column, at) => element("th", { className: kind(at), scope: "col" }, column.title);
  const row = (texts, number) => {
    const cells = texts.map((text, at) => element("td", { className: text.length < 24 ? `${kind(at)} short` : "long" }, text));
    cells.forEach((cell, at) => cell.classList.toggle("nothing", ["0%", "–"].includes(texts[at])));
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
  frame.className = `frame ${data.picks ? "" : "bounded"} ${data.columns.length < 4 ? "narrow" : ""}`;
  frame.replaceChildren(table);
}
