// Calls ordinary JavaScript with JSON, and turns its results into JSON. It is the counterpart of calling.py.

const MAX_DEPTH = 100;
const MAX_ITEMS = 1_000_000;

/** The code cannot be called in this way, or its result is no data. That is never a refusal. */
export class CallingError extends Error {}

/** A function, a class, or a method together with what it is called on. */
export class Target {
  /** Looks up `name`, `Class.method` or `instance.method` among a module's exports. Null if it is not there. */
  static find(exports, name, choice) {
    const path = name.split(".");
    const last = path.pop();
    // What a CommonJS module exports lies below `default`.
    for (const root of [exports, exports.default]) {
      const holder = path.reduce((object, part) => object?.[part], root);
      if (path.length && typeof holder?.prototype?.[last] === "function" && !Object.hasOwn(holder, last)) {
        return new Target(holder.prototype[last], () => new holder(), choice);
      }
      if (typeof holder?.[last] === "function") return new Target(holder[last], () => holder, choice);
    }
    const only = exports.default;
    return typeof only === "function" && only.name === name ? new Target(only, () => undefined, choice) : null;
  }

  constructor(callee, receiver, { call, members }) {
    Object.assign(this, { callee, receiver, call, members });
  }

  /** Guesses from the parameters how it should be called, for a hint. */
  likelyCall() {
    const { callee, members } = this;
    if (members.includes("steps") && (isClass(callee) || Object.hasOwn(callee, "prototype"))) return "steps";
    const names = parametersOf(callee);
    if (!members.length) return null;
    if (members.every((name) => placeOf(callee, name) >= 0)) return "keywords";
    return names[0] === "" && names.length === 1 ? "keywords" : members.join(",");
  }

  async answer(input) {
    if (!this.call) return { output: plain(await this.callee.call(this.receiver(), input), []) };
    if (!isObject(input)) throw new CallingError("could not be called: the input is no object");
    const meanings = [];
    if (this.call === "steps") return { output: await play(this.callee, input, meanings), meanings };
    const values =
      this.call === "keywords"
        ? (byName(this.callee, input) ?? [input])
        : this.call.split(",").filter(Boolean).map((name) => input[name]);
    const result = isClass(this.callee) ? new this.callee(...values) : this.callee.apply(this.receiver(), values);
    return { output: toJson(await result, meanings, []), meanings };
  }
}

// Steps

/** Makes an instance and plays the steps. Only the constructor can refuse the whole input. */
async function play(kind, { new: given, steps }, meanings) {
  if (!Array.isArray(steps) || !steps.every((step) => isObject(step) && "call" in step)) {
    throw new CallingError('could not be called: the input needs "steps", each with a "call"');
  }
  const values = stepArguments(kind, given, /^(opt(ion)?s?|config|settings|params|props)$/i);
  const instance = Object.hasOwn(kind, "prototype") ? new kind(...values) : await kind(...values);
  const results = [];
  for (const [place, step] of steps.entries()) {
    try {
      results.push({ value: toJson(await takeStep(instance, step), meanings, ["results", place, "value"]) });
    } catch (error) {
      if (error instanceof CallingError) throw error;
      const names = classNames(error);
      meanings.push([["results", place, "raises"], ["exception", ...names, "Exception"].join(" ")]);
      results.push({ raises: names[0] });
    }
  }
  return { results };
}

/** Calls a method or reads a property. A method that returns its instance, to chain, gives null. */
async function takeStep(instance, { call, args }) {
  const name = [String(call), camelCase(String(call))].find((each) => each in Object(instance));
  if (name === undefined) throw new CallingError(`could not be called: it has no method \`${call}\``);
  const method = instance[name];
  if (typeof method !== "function") {
    if (!Object.keys(args ?? {}).length) return method;
    throw new CallingError(`could not be called: \`${call}\` is no method, so it takes no arguments`);
  }
  const result = await method.apply(instance, stepArguments(method, args));
  return result === instance ? null : result;
}

/** Passes arguments by name, as one object where the code takes one, or else in their order. */
function stepArguments(callee, given, bundle = /^opt(ion)?s$/) {
  if (!isObject(given)) return Array.isArray(given) ? given : [];
  const [first] = parametersOf(callee);
  return byName(callee, given) ?? (first === "" || bundle.test(first) ? [given] : inOrder(callee, given));
}

/** Gives each member the parameter of its name. Those with other names fill the places left, in order. */
function inOrder(callee, members) {
  const values = [];
  const others = [];
  for (const [name, value] of Object.entries(members)) {
    const place = placeOf(callee, name);
    if (place >= 0) values[place] = value;
    else others.push(value);
  }
  for (let place = 0; others.length; place += 1) if (!(place in values)) values[place] = others.shift();
  return values;
}

// Arguments

/**
 * Lines the members up with the parameters of their names; `max_length` also fills `maxLength`. Those left
 * over go to a parameter of options, after the first. Null if the names do not fit.
 */
function byName(callee, members) {
  const names = parametersOf(callee);
  const values = [];
  const others = [];
  for (const [name, value] of Object.entries(members)) {
    const place = placeOf(callee, name);
    if (place >= 0) values[place] = value;
    else others.push([name, value]);
  }
  if (!others.length) return values.length || names[0] !== "" ? values : null;
  const options = names.findIndex((name, place) => place >= values.length && /^(opt(ion)?s|)$/.test(name));
  if (!values.length || options < 0) return null;
  values[options] = Object.fromEntries(others);
  return values;
}

/** The place of the parameter that is named like a member, or -1. */
function placeOf(callee, member) {
  const names = parametersOf(callee);
  return names.indexOf(names.includes(member) ? member : camelCase(member));
}

const knownParameters = new WeakMap();

/** Reads the names of the parameters from the source. One that is taken apart, as `{ a, b }`, is "". */
function parametersOf(callee) {
  if (!knownParameters.has(callee)) knownParameters.set(callee, readParameters(callee));
  return knownParameters.get(callee);
}

const TEXTS_AND_COMMENTS = /\/\*[^]*?\*\/|\/\/.*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`/g;

function readParameters(callee) {
  let source = Function.prototype.toString.call(callee).replace(TEXTS_AND_COMMENTS, " ");
  if (isClass(callee)) {
    const start = source.search(/(?<![.\w$])constructor\s*\(/);
    const base = Object.getPrototypeOf(callee);
    if (start < 0) return base === Function.prototype ? [] : parametersOf(base);
    source = source.slice(start);
  }
  const bare = /^(?:async\s+)?([\p{ID_Continue}$]+)\s*=>/u.exec(source);
  if (bare) return [bare[1]];
  const parts = [""];
  let depth = 0;
  for (const letter of source.slice(source.indexOf("(") + 1)) {
    if ("([{".includes(letter)) depth += 1;
    if (")]}".includes(letter) && --depth < 0) break;
    if (letter === "," && depth === 0) parts.push("");
    else parts[parts.length - 1] += letter;
  }
  return parts.filter((part) => part.trim()).map((part) => /^[\p{ID_Continue}$.]*/u.exec(part.trim())[0]);
}

// Results

/** Returns a copy that is made of JSON values. `meanings` gets `[path, kind]` for a Date, a Set or a BigInt. */
function toJson(value, meanings, path) {
  if (value === undefined) return null;
  if (typeof value === "bigint") {
    if (Number.isSafeInteger(Number(value))) return Number(value);
    meanings.push([path, "decimal"]);
    return String(value);
  }
  if (typeof value !== "object" || value === null) return plain(value, path);
  if (path.length > MAX_DEPTH) throw new CallingError(`returned values nested deeper than ${MAX_DEPTH} levels`);
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  if (value instanceof Date) {
    if (Number.isNaN(value.getTime())) throw notJson("an invalid Date", path);
    meanings.push([path, "datetime"]);
    return value.toISOString();
  }
  const below = (item, key) => toJson(item, meanings, [...path, key]);
  if (typeof value.toJSON === "function") return toJson(value.toJSON(), meanings, path);
  if (value instanceof Set) meanings.push([path, "set"]);
  if (Symbol.iterator in value && !(value instanceof Map)) return itemsOf(value, path).map(below);
  if (Symbol.asyncIterator in value || NO_DATA.some((kind) => value instanceof kind)) {
    throw notJson(`a ${value.constructor?.name || "stream"}`, path);
  }
  const members = value instanceof Map ? membersOfMap(value, path) : Object.entries(value);
  const kept = members.filter(([, item]) => item !== undefined && typeof item !== "function");
  return Object.fromEntries(kept.map(([key, item]) => [key, below(item, key)]));
}

/** What these hold is in no member, so each would pass for `{}`. */
const NO_DATA = [ArrayBuffer, Boolean, DataView, Error, Number, Promise, RegExp, WeakMap, WeakSet];

/** Keys become text, and no two may become the same. What is undefined under a key is null. */
function membersOfMap(map, path) {
  const members = new Map();
  for (const [key, item] of map) {
    const name = toJson(key, [], path);
    if (name !== null && typeof name === "object") throw notJson("a Map with an object for a key", path);
    if (members.has(String(name))) throw notJson(`a Map with two keys that are both "${name}"`, path);
    members.set(String(name), item ?? null);
  }
  return [...members];
}

function itemsOf(iterable, path) {
  const items = [];
  for (const item of iterable) {
    if (items.push(item) > MAX_ITEMS) throw notJson("more than 1,000,000 items", path);
  }
  return items;
}

/** Returns `value` if it is plain JSON. As in `JSON.stringify`, a member that is undefined is not there. */
function plain(value, path) {
  if (typeof value === "string" && /\p{Surrogate}/u.test(value)) throw notJson("a lone surrogate", path);
  if (value === null || ["string", "boolean"].includes(typeof value) || Number.isFinite(value)) return value;
  if (typeof value !== "object") {
    throw notJson(["number", "undefined"].includes(typeof value) ? String(value) : `a ${typeof value}`, path);
  }
  if (path.length > MAX_DEPTH) throw new CallingError(`returned values nested deeper than ${MAX_DEPTH} levels`);
  if (Array.isArray(value)) {
    for (const [place, item] of value.entries()) plain(item, [...path, place]);
  } else if ([Object.prototype, null].includes(Object.getPrototypeOf(value))) {
    for (const [key, item] of Object.entries(value)) if (item !== undefined) plain(item, [...path, key]);
  } else {
    throw notJson(`a ${value.constructor?.name}`, path);
  }
  return value;
}

function notJson(what, path) {
  const place = path.map((part) => (typeof part === "number" ? `[${part}]` : `.${part}`)).join("");
  const at = place ? ` at \`${place.replace(/^\./, "").slice(0, 200)}\`` : "";
  return new CallingError(`returned ${what}${at}, which is not plain JSON`);
}

/** Lists the names of what was thrown: any `name` that it was given, its class, and the bases. */
export function classNames(error) {
  if (!(error instanceof Error)) return ["Error"];
  const names = Object.hasOwn(error, "name") ? [error.name] : [];
  for (let each = Object.getPrototypeOf(error); each !== Object.prototype; each = Object.getPrototypeOf(each)) {
    names.push(each.constructor.name);
  }
  return [...new Set([...names, error.name])].filter((name) => /^[A-Za-z_]\w*$/.test(name));
}

const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
const isClass = (value) => Object.getOwnPropertyDescriptor(value, "prototype")?.writable === false;
const camelCase = (name) => name.replace(/(?<=[^_])_([a-z])/g, (_, letter) => letter.toUpperCase());
