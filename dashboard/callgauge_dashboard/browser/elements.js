// Children that are strings become text nodes, so data is never parsed as HTML.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const SPEAKERS = { system: "System", caller: "Caller" };
const marksOf = (turn) =>
  turn.marks.map((mark) => element("span", { className: mark.fault ? "mark fault" : "mark" }, mark.text));
