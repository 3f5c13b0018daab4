// Watches JavaScript as it runs, through V8's own counters. It is the counterpart of python_tracing.py, which
// describes the trail that both give: the path of a call, and the constants of code that is new on it.

import { Session } from "node:inspector";
import { createRequire } from "node:module";

const OURS = new URL(".", import.meta.url).href;
const MOST_CONSTANTS = 30_000;
const LONGEST_SOURCE = 2_000_000;
const LONGEST_TEXT = 5000;
const DEEPEST = 6;
const FLAGS = { i: 2, m: 8, s: 16 }; // As Python numbers them.
const ESCAPES = { n: "\n", r: "\r", t: "\t", f: "\f", v: "\v", b: "\b", 0: "\0" };
// A slash begins a pattern only where a value may begin. A wrong guess costs a hint, and nothing more.
const TOKEN = new RegExp(
  [
    String.raw`\/\/.*|\/\*[^]*?\*\/`,
    String.raw`(?<text>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\x60(?:\\.|[^\x60\\])*\x60)`,
    String.raw`\/(?<=(?:[(,=:[!&|?{};>]|return)\s{0,80}\/)` +
      String.raw`(?<pattern>(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n[])+)\/(?<flags>[a-z]*)`,
    String.raw`(?<name>[\p{L}_$][\p{L}\d_$]*)(?<colon>:)?`,
    String.raw`(?<number>0[xob][\da-fA-F_]+|\d[\d_]*\.?\d*(?:e[-+]?\d+)?)`,
  ].join("|"),
  "gu",
);

/** Make one before the code is loaded, since V8 counts blocks only in what it compiles afterwards. */
export class Tracer {
  #session = new Session();
  #bits = new Map();
  #sources = new Map();
  #read = new Set();
  #room = MOST_CONSTANTS;

  constructor() {
    this.#session.connect();
    this.#post("Profiler.enable");
    this.#post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  }

  /** Forgets what has run so far, which is the loading. */
  begin() {
    this.#post("Profiler.takePreciseCoverage");
  }

  /** Describes all that has run since the last time. */
  trail() {
    const constants = [];
    let path = 0n;
    for (const { scriptId, url, functions } of this.#post("Profiler.takePreciseCoverage")?.result ?? []) {
      if (!/^(file:|\/)/.test(url) || url.startsWith(OURS) || url.includes("[eval")) continue;
      for (const { functionName, ranges } of functions.filter((each) => each.ranges[0].count)) {
        for (const { startOffset, endOffset, count } of ranges) {
          path |= this.#bit(`${scriptId} ${startOffset} ${endOffset} ${Math.min(count, 3)}`);
        }
        if (this.#isNew(`${scriptId} ${ranges[0].startOffset}`)) {
          const source = this.#source(scriptId).slice(ranges[0].startOffset, ranges[0].endOffset);
          constants.push(this.#described(functionName, literalsIn(source)));
        }
      }
      // A function's tables lie outside it, somewhere in its file or in a JSON file.
      if (this.#isNew(scriptId)) constants.push(this.#described("", literalsIn(this.#source(scriptId))));
    }
    if (constants.length) constants.push(...this.#jsonFiles());
    return path.toString(16) + (constants.length ? ` ${JSON.stringify(constants)}` : "");
  }

  #jsonFiles() {
    const loaded = Object.entries(createRequire(import.meta.url).cache);
    return loaded
      .filter(([file]) => /(?<!package)\.json$/.test(file) && this.#isNew(file))
      .map(([, module]) => this.#described("", leavesOf(module.exports)));
  }

  #described(name, found) {
    const constants = found.slice(0, Math.max(this.#room, 0));
    this.#room -= constants.length + Math.floor(JSON.stringify(constants).length / 20);
    return { name, digest: 0, constants };
  }

  #isNew(key) {
    return !this.#read.has(key) && this.#read.add(key);
  }

  #bit(key) {
    if (!this.#bits.has(key)) this.#bits.set(key, 1n << BigInt(this.#bits.size));
    return this.#bits.get(key);
  }

  /** The source as V8 has it, which for TypeScript is not the file. */
  #source(scriptId) {
    if (!this.#sources.has(scriptId)) {
      this.#post("Debugger.enable");
      const source = this.#post("Debugger.getScriptSource", { scriptId })?.scriptSource ?? "";
      this.#post("Debugger.disable");
      this.#sources.set(scriptId, source.slice(0, LONGEST_SOURCE));
    }
    return this.#sources.get(scriptId);
  }

  /** A session within the process answers at once. */
  #post(method, parameters) {
    let answer;
    this.#session.post(method, parameters, (_, result) => (answer = result));
    return answer;
  }
}

function literalsIn(source) {
  const found = [];
  for (const { groups } of source.matchAll(TOKEN)) {
    const { text, pattern, flags, name, colon, number } = groups;
    if (text) found.push(...textsIn(unescaped(text.slice(1, -1))));
    else if (pattern) found.push({ pattern, flags: [...flags].reduce((all, each) => all | FLAGS[each], 0) });
    else if (colon) found.push(name);
    else if (number) found.push(Number(number.replaceAll("_", "")));
  }
  return found;
}

/** A bundler keeps a large table as one text of JSON. */
function textsIn(text) {
  try {
    if (/^[[{]/.test(text)) return [text.slice(0, 80), ...leavesOf(JSON.parse(text))];
  } catch {
    // It is a text like any other.
  }
  return [text.slice(0, LONGEST_TEXT)];
}

function leavesOf(value, depth = 0) {
  if (typeof value === "string") return [value.slice(0, LONGEST_TEXT)];
  if (typeof value === "number") return [value];
  if (!value || typeof value !== "object" || depth > DEEPEST) return [];
  const parts = Array.isArray(value) ? value : Object.entries(value).flat();
  return parts.flatMap((part) => leavesOf(part, depth + 1));
}

function unescaped(text) {
  return text.replace(/\\(?:u\{(\p{AHex}{1,5})\}|u(\p{AHex}{4})|x(\p{AHex}{2})|(.))/gu, (_, a, b, c, plain) =>
    plain ? (ESCAPES[plain] ?? plain) : String.fromCodePoint(parseInt(a ?? b ?? c, 16)),
  );
}
