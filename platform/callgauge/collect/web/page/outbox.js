// Changes that the server has not confirmed. They are kept in the browser's storage, so they outlive a
// reload. Every tab of the session sees them and sends them, and keeps each until its own reply has come.

const TYPING_PAUSE_MS = 600;

const outbox = {
  session: null,
  waiting: new Map(),
  lastStamp: 0,
  sending: null,
  timer: null,

  get prefix() {
    return `callgauge ${this.session} `;
  },

  open(session) {
    if (session === this.session) return;
    this.session = session;
    this.waiting = new Map();
    for (const key of Object.keys(localStorage)) this.adopt(key, localStorage.getItem(key));
  },

  adopt(key, stored) {
    if (!stored || !key.startsWith(this.prefix)) return;
    const change = JSON.parse(stored);
    this.lastStamp = Math.max(this.lastStamp, change.stamp);
    if (!(this.waiting.get(key)?.stamp >= change.stamp)) this.waiting.set(key, change);
  },

  // A later change to the same answer takes the earlier one's place.
  put(change) {
    const latest = Math.max(this.lastStamp, page.state.saved.stamp);
    this.lastStamp = Math.max(Math.round(Date.now() + server.clockOffset), latest + 1);
    const stamped = { ...change, position: page.state.item.position, stamp: this.lastStamp };
    const key = this.prefix + JSON.stringify([stamped.position, change.kind, change.part, change.rubric]);
    this.waiting.set(key, stamped);
    try {
      localStorage.setItem(key, JSON.stringify(stamped));
    } catch {
      // With the storage full it is still sent, and the page warns before it is left.
    }
    page.problem = null;
    page.update();
  },

  // The item's saved state, with the waiting changes laid over it.
  shown(saved, parts) {
    const shown = { ...structuredClone(saved), unsaved: new Set() };
    for (const change of this.waiting.values()) {
      if (change.position !== saved.position) continue;
      if (change.kind === "comment") shown.comment = change.text;
      if (change.kind === "played") shown.played.push(parts.find((part) => part.key === change.part)?.played);
      if (change.kind === "answer") {
        (shown.answers[change.part] ??= {})[change.rubric] = change.code;
        shown.unsaved.add(`${change.part} ${change.rubric}`);
      }
    }
    return shown;
  },

  // Resolves once nothing waits, or with false if the session is no longer open to this visitor.
  send() {
    return (this.sending ??= this.sendAll().finally(() => (this.sending = null)));
  },

  // For a comment, which would otherwise be sent at every keystroke.
  sendSoon() {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.send(), TYPING_PAUSE_MS);
  },

  async sendAll() {
    while (this.waiting.size) {
      const [key, change] = [...this.waiting].reduce((a, b) => (a[1].stamp <= b[1].stamp ? a : b));
      const session = this.session;
      try {
        page.confirm(session, await server.ask(`${session}/save`, change));
      } catch (refusal) {
        if (!refusal.invalid) {
          page.reopen(refusal);
          return false;
        }
        page.problem = `Your last answer was not saved. ${refusal.message}`;
        page.refresh();
      }
      this.remove(key, change);
      page.update();
    }
    return true;
  },

  remove(key, change) {
    if (this.waiting.get(key) === change) this.waiting.delete(key);
    if (JSON.parse(localStorage.getItem(key))?.stamp === change.stamp) localStorage.removeItem(key);
  },

  clear() {
    for (const [key, change] of this.waiting) this.remove(key, change);
  },
};
