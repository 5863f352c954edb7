// Holds the server's latest state, shows its screen, and keeps every tab of a session in step.

const DOUBLE_CLICK_MS = 400;
const EXPERT_REFRESH_MS = 3_000;
const otherTabs = new BroadcastChannel("callgauge");

const page = {
  state: {},
  screen: null,
  problem: null,
  moving: false,
  navigating: false,
  resting: new Set(),

  show(state) {
    if (state.session && state.session === this.state.session && state.version < this.state.version) return;
    // Answers change in place. Anything else builds the screen anew, which stops the player.
    const outline = ({ saved, version, now, items, expert, ...rest }) =>
      JSON.stringify([rest, rest.item ? null : items]);
    const same = outline(state) === outline(this.state);
    this.state = state;
    if (state.session) outbox.open(state.session);
    if (state.screen === "finished") outbox.clear();
    if (!same) {
      this.screen?.end?.();
      this.screen = SCREENS[state.screen](state);
      document.querySelector("main").replaceChildren(this.screen.node);
      this.screen.begin?.();
      this.screen.focus.focus({ preventScroll: true });
      scrollTo(0, 0);
    }
    this.update();
    if (state.screen === "rate") outbox.send();
  },

  // The server's reply to one change: what it now holds of that item. An ingest may have changed the questions.
  confirm(session, { questions, ...saved }) {
    const { state } = this;
    if (session !== state.session || saved.version < state.version) return;
    if (saved.position !== state.item?.position) return;
    if (JSON.stringify(questions) === JSON.stringify(state.questions)) Object.assign(state, { saved, version: saved.version });
    else this.show({ ...state, questions, saved, version: saved.version });
  },

  update() {
    this.screen?.update();
    const banner = document.querySelector("#trouble");
    const answers = [...outbox.waiting.values()].filter(({ kind }) => kind !== "played").length;
    const unsaved = answers ? `${counted(answers, "answer")} not saved yet. ` : "";
    setText(banner, server.failing ? `${unsaved}Waiting for the server. Please keep this page open.` : "");
    banner.hidden = !server.failing;
  },

  // One step at a time. A named step rests a moment afterwards, so that a double tap is one step.
  async navigate(step, name = null) {
    if (this.isBusy(name)) return;
    this.navigating = true;
    this.update();
    try {
      await step();
    } finally {
      this.navigating = false;
      this.resting.add(name);
      this.update();
    }
    await sleep(DOUBLE_CLICK_MS);
    this.resting.delete(name);
    this.update();
  },

  isBusy(name = null) {
    return this.navigating || (name !== null && this.resting.has(name));
  },

  async move(to) {
    const { session, item } = this.state;
    this.moving = true;
    this.update();
    const problem = this.problem;
    // An answer that was just turned down must be seen before the call is left.
    if ((await outbox.send()) && this.problem === problem) {
      await this.attempt(() => server.ask(`${session}/move`, { origin: item?.position ?? null, to }));
    }
    this.moving = false;
  },

  async attempt(request) {
    try {
      const state = await request();
      this.problem = null;
      this.show(state);
      otherTabs.postMessage(null);
    } catch (refusal) {
      if (!(refusal instanceof Refusal)) throw refusal;
      if (!refusal.invalid) return this.reopen(refusal);
      this.problem = refusal.message;
      // What is missing may be a question or a turn that an ingest has added.
      if (this.state.screen === "rate") await this.refresh();
    }
  },

  async refresh() {
    const { session, screen } = this.state;
    if (screen === "refused") return;
    try {
      const state = await server.once(["rate", "sound"].includes(screen) ? `${session}/state` : "open");
      if (this.state.session === session) this.show(state);
    } catch (error) {
      if (error instanceof Refusal) await this.reopen(error);
    }
  },

  // After a refusal, the server says where the visitor stands: finished, someone else, or shut out.
  async reopen(refusal) {
    const place = ({ session, screen }) => `${session} ${screen}`;
    const before = place(this.state);
    try {
      const state = await server.ask("open");
      if (refusal && place(state) === before && state.screen !== "finished") throw refusal;
      this.problem = refusal && place(state) === before ? refusal.message : null;
      this.show(state);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.show({ screen: "refused", message: error.message, unsaved: outbox.waiting.size });
    }
  },
};

// The second click of a double click would land on whatever the first one brought up.
let pressedButton = false;
addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && pressedButton) {
      event.preventDefault();
      event.stopPropagation();
    } else if (event.detail === 1) pressedButton = Boolean(event.target.closest("button"));
  },
  true,
);
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault(), true);
addEventListener("storage", ({ key, newValue }) => {
  outbox.adopt(key, newValue);
  page.update();
  if (newValue && page.state.screen === "rate") outbox.sendSoon();
});
addEventListener("beforeunload", (event) => outbox.waiting.size && page.state.screen === "rate" && event.preventDefault());
otherTabs.onmessage = () => page.screen && page.refresh();
document.addEventListener("visibilitychange", () => !document.hidden && page.screen && page.refresh());
// An expert may have the page open on another machine too.
setInterval(() => page.state.expert && !document.hidden && page.refresh(), EXPERT_REFRESH_MS);

try {
  localStorage.getItem("");
  page.reopen();
} catch {
  page.show({ screen: "refused", message: "Please allow cookies and site data for this page, and reload it." });
}
