// One question, as radio buttons, or as a list where it has too many answers for those.

const MOST_BUTTONS = 12;

function makeQuestion(question, onanswer) {
  const { name, ordered, answers } = question;
  const worded = answers[0].word !== null;
  const mark = element("span.mark");
  const clear = button(".link", "Clear", () => {
    onanswer(null);
    inputs[0].focus();
  });
  clear.ariaLabel = `Clear your answer to: ${question.text}`;
  let inputs, choices;
  if (answers.length > MOST_BUTTONS) {
    const text = ({ code, word }) => (ordered ? [code, word].filter((part) => part !== null).join(": ") : word);
    const options = answers.map((answer) => new Option(text(answer), answer.code));
    choices = element("select", { ariaLabel: question.text }, new Option("Choose…", ""), options);
    choices.onchange = () => onanswer(choices.value === "" ? null : Number(choices.value));
    inputs = [choices];
  } else {
    inputs = answers.map(({ code }) =>
      element("input", { type: "radio", name, value: code, onchange: () => onanswer(code) }),
    );
    const labels = answers.map(({ code, word }, at) =>
      element("label", {}, inputs[at], ordered && element("b", {}, code), " ", worded && element("span", {}, word)),
    );
    choices = element(`div.choices.${!ordered ? "labels" : worded ? "worded" : "points"}`, {}, labels);
  }
  const ends = ordered && !worded && inputs.length > 1;
  const node = element(
    "fieldset.question",
    {},
    element("legend", {}, question.text),
    choices,
    ends && element("div.ends", { ariaHidden: "true" }, element("span", {}, "Lowest"), element("span", {}, "Highest")),
    element("div.saving", {}, mark, clear),
  );

  return {
    node,
    focus: () => inputs[0].focus(),
    show(code, { unsaved, locked, clearable }) {
      if (inputs[0] === choices) choices.value = code ?? "";
      else for (const input of inputs) input.checked = input.value === String(code);
      node.disabled = locked;
      node.classList.toggle("unsaved", unsaved);
      setText(mark, unsaved ? "Not saved yet" : code === null ? "" : "Saved");
      clear.hidden = code === null || !clearable;
    },
  };
}
