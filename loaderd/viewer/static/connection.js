// The protocol's frames over a WebSocket. bridge.py is the other end.

const PROTOCOL = 1;
const SIZES_LENGTH = 8;
const utf8 = new TextDecoder();

function decodeFrame(buffer) {
  const bodyStart = SIZES_LENGTH + new DataView(buffer).getUint32(0, true);
  const head = JSON.parse(utf8.decode(new Uint8Array(buffer, SIZES_LENGTH, bodyStart - SIZES_LENGTH)));
  const body = new Uint8Array(buffer, bodyStart);
  return [head, head.type === "chunk" || !body.length ? body : JSON.parse(utf8.decode(body))];
}

/** One followed load, and the questions about it. */
export class Connection {
  #socket = new WebSocket(`ws://${location.host}/socket`);
  #answers = new Map();
  #lastId = 0;
  #load = null;

  constructor({ position, onFrame, onClose }) {
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onopen = () => {
      this.#send({ type: "hello", protocol: PROTOCOL });
      this.#load = this.#send({ type: "load", follow: true, position });
    };
    this.#socket.onmessage = ({ data }) => {
      const [head, body] = decodeFrame(data);
      if (head.id === this.#load) onFrame(head, body);
      else this.#answer(head);
    };
    this.#socket.onclose = ({ reason }) => {
      for (const id of this.#answers.keys()) this.#answer({ type: "error", id, message: "not connected" });
      onClose(reason);
    };
  }

  /** Resolves to the reply's head, which may be an `error`. */
  ask(type, fields) {
    if (this.#socket.readyState !== WebSocket.OPEN) {
      return Promise.resolve({ type: "error", message: "not connected" });
    }
    return new Promise((resolve) => this.#answers.set(this.#send({ type, load: this.#load, ...fields }), resolve));
  }

  focus(position) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#send({ type: "focus", load: this.#load, position });
  }

  close() {
    this.#socket.close();
  }

  #send(request) {
    this.#socket.send(JSON.stringify({ ...request, id: ++this.#lastId }));
    return this.#lastId;
  }

  #answer(head) {
    this.#answers.get(head.id)?.(head);
    this.#answers.delete(head.id);
  }
}
