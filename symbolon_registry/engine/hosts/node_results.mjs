// Turns what JavaScript returns or throws into JSON. It is the counterpart of calling/results.py.

const MAX_DEPTH = 100;
const MAX_ITEMS = 1_000_000;

/** The code cannot be called in this way, or its result is no data. That is never a refusal. */
export class CallingError extends Error {}

/** Returns a copy that is made of JSON values. `meanings` gets `[path, kind]` for a Date, a Set or a BigInt. */
export function toJson(value, meanings, path) {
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
  if (value instanceof Map || isPlain(value)) return Object.fromEntries(kept.map(([key, item]) => [key, below(item, key)]));
  return faceOf(value, meanings, path, kept);
}

const entered = new Set();

/**
 * Observes an instance: its own members, its getters that give data, its text and its length. Its meaning names
 * those that count only where the contract has them.
 */
export function faceOf(value, meanings, path, stored = []) {
  if (entered.has(value)) throw notJson("an object that holds itself", path);
  const supplied = suppliedBy(value);
  const face = {};
  const readers = [...stored.map(([name, item]) => [name, () => item]), ...supplied];
  entered.add(value);
  try {
    for (const [name, read] of readers) {
      const isOptional = supplied.has(name) || name.startsWith("_");
      const own = [];
      try {
        const item = read();
        // A getter may make a new instance each time, and reading an iterator would use it up.
        if (item === undefined || (supplied.has(name) && isInstance(item))) continue;
        face[name] = toJson(item, own, [...path, name]);
        meanings.push(...own);
      } catch (error) {
        if (!isOptional && !entered.has(read())) throw error;
      }
    }
  } finally {
    entered.delete(value);
  }
  const optional = Object.keys(face).filter((name) => supplied.has(name) || name.startsWith("_"));
  meanings.push([path, ["object", ...optional].join(" ")]);
  return face;
}

/** By name, a function that reads each public getter, and the text, truth and length that the class defines. */
function suppliedBy(value) {
  const readers = new Map();
  for (let each = Object.getPrototypeOf(value); each && each !== Object.prototype; each = Object.getPrototypeOf(each)) {
    for (const [name, { get }] of Object.entries(Object.getOwnPropertyDescriptors(each))) {
      if (get && !name.startsWith("_")) readers.set(name, () => value[name]);
    }
  }
  for (const name of ["__str__", "__bool__", "__len__"]) {
    const own = memberName(value, name);
    if (own) readers.set(name, () => (typeof value[own] === "function" ? value[own]() : value[own]));
  }
  return readers;
}

const USUAL_NAMES = {
  __str__: ["toString"],
  __len__: ["size", "length"],
  __eq__: ["equals"],
  __contains__: ["has", "includes"],
  __getitem__: ["get"],
  __setitem__: ["set"],
};

/** Finds how an object spells a member: as it is, in camel case, or as JavaScript does a special method. */
export function memberName(holder, name) {
  const spellings = [name, camelCase(name), ...(Object.hasOwn(USUAL_NAMES, name) ? USUAL_NAMES[name] : [])];
  const isItsOwn = (each) => each in Object(holder) && (Object.hasOwn(holder, each) || !isInherited(holder, each));
  return spellings.find(isItsOwn);
}

/** What every object or function has is none of the code's: `constructor` would lead on to `Function`. */
function isInherited(holder, name) {
  if (["constructor", "__proto__", "caller", "arguments"].includes(name)) return true;
  return [Object.prototype, Function.prototype].some((base) => typeof base[name] === "function" && base[name] === holder[name]);
}

const isPlain = (value) => [Object.prototype, null].includes(Object.getPrototypeOf(value));
const isInstance = (value) =>
  isObject(value) && !isPlain(value) && ![Date, Map, Set, Uint8Array].some((kind) => value instanceof kind);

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
export function plain(value, path) {
  if (typeof value === "string" && /\p{Surrogate}/u.test(value)) throw notJson("a lone surrogate", path);
  if (value === null || ["string", "boolean"].includes(typeof value) || Number.isFinite(value)) return value;
  if (typeof value !== "object") {
    throw notJson(["number", "undefined"].includes(typeof value) ? String(value) : `a ${typeof value}`, path);
  }
  if (path.length > MAX_DEPTH) throw new CallingError(`returned values nested deeper than ${MAX_DEPTH} levels`);
  if (Array.isArray(value)) {
    for (const [place, item] of value.entries()) plain(item, [...path, place]);
  } else if (isPlain(value)) {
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

/** V8 has no class for these, so only its wording tells them from a TypeError that the code throws. */
const NULL_DEREFERENCE =
  /^Cannot (read|set|destructure) propert|^Cannot convert undefined or null|^Cannot use 'in' .* in (null|undefined)$|^\S+( null)? is not (a function|a constructor|iterable)/;

/** Lists the names of what was thrown: any `name` that it was given, its class, and the bases. */
export function classNames(error) {
  if (!(error instanceof Error)) return ["Error"];
  const names = Object.hasOwn(error, "name") ? [error.name] : [];
  for (let each = Object.getPrototypeOf(error); each !== Object.prototype; each = Object.getPrototypeOf(each)) {
    names.push(each.constructor.name);
  }
  const marks = error instanceof TypeError && NULL_DEREFERENCE.test(error.message) ? ["NullDereference"] : [];
  return [...new Set([...names, error.name, ...marks])].filter((name) => /^[A-Za-z_]\w*$/.test(name));
}

export const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
export const isClass = (value) => Object.getOwnPropertyDescriptor(value, "prototype")?.writable === false;
export const camelCase = (name) => name.replace(/(?<=[^_])_([a-z])/g, (_, letter) => letter.toUpperCase());
