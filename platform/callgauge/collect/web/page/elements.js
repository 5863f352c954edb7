// Builds the page's elements. Text only ever goes in as text, never as markup.

const SETUP = JSON.parse(document.body.dataset.setup);

// element("button.primary", { onclick }, "Next"). Children that are null or false are left out.
function element(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  if (classes.length) node.classList.add(...classes);
  node.append(...children.flat().filter((child) => child !== null && child !== undefined && child !== false));
  return node;
}

function button(selector, label, onclick) {
  return element(`button${selector}`, { type: "button", onclick }, label);
}

function form(onsubmit, ...children) {
  const submit = (event) => {
    event.preventDefault();
    onsubmit();
  };
  return element("form", { onsubmit: submit }, ...children);
}

// Makes a list of buttons one stop for the Tab key, inside which the arrow keys move.
function walkWithArrows(list) {
  const buttons = [...list.querySelectorAll("button")];
  const stopAt = (chosen) => buttons.forEach((each) => (each.tabIndex = each === chosen ? 0 : -1));
  stopAt(buttons[0]);
  list.addEventListener("keydown", (event) => {
    const onward = buttons[buttons.indexOf(event.target) + { ArrowDown: 1, ArrowUp: -1 }[event.key]];
    if (!onward) return;
    event.preventDefault();
    stopAt(onward);
    onward.focus();
  });
}

// Only when it differs, since a screen reader reads a live region out at each change.
function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

const paragraphs = (text) => (text ?? "").split(/\n\s*\n/).filter(Boolean).map((part) => element("p.prose", {}, part));
const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));
