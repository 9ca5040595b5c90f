// The protocol's frames over a WebSocket. bridge.py is the other end.

const PROTOCOL = 1;
const SIZES_LENGTH = 8;
const RAW_BODIES = ["chunk", "asset"];
const utf8 = new TextDecoder();

export const parseJson = (bytes) => JSON.parse(utf8.decode(bytes));

function decodeFrame(buffer) {
  const bodyStart = SIZES_LENGTH + new DataView(buffer).getUint32(0, true);
  const head = parseJson(new Uint8Array(buffer, SIZES_LENGTH, bodyStart - SIZES_LENGTH));
  const body = new Uint8Array(buffer, bodyStart);
  return [head, RAW_BODIES.includes(head.type) || !body.length ? body : parseJson(body)];
}

/** One followed load, and the questions about it. An error in the load closes it. */
export class Connection {
  #socket;
  #answers = new Map();
  #lastId = 0;
  #load = null;

  /** `load` and `assets` are the fields of those requests. With `assets`, the records are left out. */
  constructor({ load, assets, onFrame, onClose = () => {} }) {
    let failure = null;
    this.#socket = new WebSocket(`ws://${location.host}/socket${assets ? "?without-records" : ""}`);
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onopen = () => {
      this.#send({ type: "hello", protocol: PROTOCOL });
      this.#load = this.#send({ type: "load", follow: true, ...load });
      if (assets) this.#send({ type: "assets", load: this.#load, follow: true, ...assets });
    };
    this.#socket.onmessage = ({ data }) => {
      const [head, body] = decodeFrame(data);
      if (this.#answers.has(head.id)) return this.#answer(head);
      if (head.type !== "error") return onFrame(head, body);
      failure = head.message;
      this.#socket.close();
    };
    this.#socket.onclose = ({ reason }) => {
      for (const id of this.#answers.keys()) this.#answer({ type: "error", id, message: "not connected" });
      onClose(failure ?? reason);
    };
  }

  get isClosed() {
    return this.#socket.readyState > WebSocket.OPEN;
  }

  /** Resolves to the reply's head, which may be an `error`. */
  ask(type, fields) {
    if (this.#socket.readyState !== WebSocket.OPEN) {
      return Promise.resolve({ type: "error", message: "not connected" });
    }
    return new Promise((resolve) => this.#answers.set(this.#send({ type, load: this.#load, ...fields }), resolve));
  }

  /** Returns whether it could be sent. */
  focus(position) {
    const isOpen = this.#socket.readyState === WebSocket.OPEN;
    if (isOpen) this.#send({ type: "focus", load: this.#load, position });
    return isOpen;
  }

  /** Nothing is called back after this. */
  close() {
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
  }

  #send(request) {
    this.#socket.send(JSON.stringify({ ...request, id: ++this.#lastId }));
    return this.#lastId;
  }

  #answer(head) {
    this.#answers.get(head.id)(head);
    this.#answers.delete(head.id);
  }
}
