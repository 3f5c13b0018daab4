// Calls ordinary JavaScript with JSON. It is the counterpart of calling/target.py and calling/steps.py.

import { Maker, NO_RESULT, exported } from "./node_making.mjs";
import { CallingError, camelCase, classNames, faceOf, isClass, isObject, memberName, plain, toJson } from "./node_results.mjs";

export { CallingError, classNames };

/** A function, a class, a module, or a method together with what it is called on. */
export class Target {
  /** Looks up `name`, `Class.method` or `instance.method` among a module's exports. Null if it is not there. */
  static find(exports, name, choice) {
    choice = { ...choice, exports };
    if (!name) return new Target(null, () => exports, choice);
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

  constructor(callee, receiver, { call, members, watches, exports }) {
    Object.assign(this, { callee, receiver, call, members, watches, exports });
  }

  /** Guesses from the parameters how it should be called, for a hint. */
  likelyCall() {
    const { callee, members } = this;
    if (!callee) return "steps";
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
    const maker = new Maker(this.exports, this.watches, { construct, callMethod });
    if (this.call === "steps") return { output: await play(this.callee, input, maker, meanings), meanings };
    const members = maker.made(input);
    const changesIn = maker.watch(members);
    const values =
      this.call === "keywords"
        ? (byName(this.callee, members) ?? [members])
        : this.call.split(",").filter(Boolean).map((name) => members[name]);
    const result = isClass(this.callee) ? new this.callee(...values) : this.callee.apply(this.receiver(), values);
    const own = [];
    const output = toJson(await result, own, []);
    const changes = changesIn(meanings, []);
    if (!changes.$changed) return { output, meanings: own };
    meanings.push(...own.map(([path, kind]) => [["$value", ...path], kind]));
    return { output: { $value: output, ...changes }, meanings };
  }
}

// Steps

/** Plays the steps on a new instance of `kind`, or else on the module. Only a constructor can refuse the input. */
async function play(kind, { new: given, steps }, maker, meanings) {
  if (!Array.isArray(steps) || !steps.every((step) => isObject(step) && "call" in step)) {
    throw new CallingError('could not be called: the input needs "steps", each with a "call"');
  }
  const instance = kind && (await construct(kind, maker.made(given)));
  const results = [];
  for (const [place, { call, args, on }] of steps.entries()) {
    const path = ["results", place];
    let [returned, result, changesIn] = [NO_RESULT, {}, () => ({})];
    try {
      const { holder, member } = find(on == null ? instance : maker.resultOf(on), String(call), on == null && !kind, maker);
      const made = maker.made(args);
      changesIn = maker.watch(made);
      const value = await takeStep(holder, member, call, made);
      // A method that returns its own object, to chain, gives null. A new iterable is kept for later steps.
      const isKept = isClass(member) && Symbol.iterator in value && !(value instanceof Map || value instanceof Set);
      const stored = isKept && Object.entries(value).filter(([, item]) => typeof item !== "function");
      const shown = isKept ? faceOf(value, meanings, [...path, "value"], stored) : undefined;
      result = { value: shown ?? toJson(value === holder ? null : value, meanings, [...path, "value"]) };
      returned = value;
    } catch (error) {
      if (error instanceof CallingError) throw error;
      const names = classNames(error);
      meanings.push([[...path, "raises"], ["exception", ...names, "Exception"].join(" ")]);
      result = { raises: names[0] };
    }
    maker.results.push(returned);
    results.push({ ...result, ...changesIn(meanings, path) });
  }
  return { results };
}

function construct(kind, given) {
  const values = stepArguments(kind, given, /^(opt(ion)?s?|config|settings|params|props)$/i);
  return Object.hasOwn(kind, "prototype") ? new kind(...values) : kind(...values);
}

function callMethod(instance, call, args) {
  const { holder, member } = find(instance, call, false);
  return takeStep(holder, member, call, args);
}

/** Finds what a step names: an export, or a member of an object or of its class. */
function find(receiver, call, isExport, maker) {
  if (isExport) {
    const found = exported(maker.exports, call);
    if (found) return found;
    throw new CallingError(`could not be called: it has no function or class \`${call}\``);
  }
  for (const holder of receiver == null ? [] : [receiver, receiver.constructor ?? {}]) {
    const name = memberName(holder, call);
    const isStatic = holder !== receiver;
    if (name && (!isStatic || isClass(holder) && holder !== Object)) return { holder, member: holder[name] };
  }
  throw new CallingError(`could not be called: it has no method \`${call}\``);
}

/** Makes an instance, calls a function, or gives the value of a property. */
function takeStep(holder, member, call, args) {
  if (isClass(member)) return construct(member, args);
  if (typeof member === "function") return member.apply(holder, stepArguments(member, args));
  if (!Object.keys(args ?? {}).length) return member;
  throw new CallingError(`could not be called: \`${call}\` is no method, so it takes no arguments`);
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
  // In `put(key, val, options)`, a member named `value` is meant for `val`, which would otherwise get nothing.
  for (let place = 0; place < options && others.length; place += 1) {
    if (place in values) continue;
    const alike = others.findIndex(([name]) => name.startsWith(names[place]) || names[place].startsWith(name));
    if (alike >= 0 || !hasDefault(callee, place)) values[place] = others.splice(Math.max(alike, 0), 1)[0][1];
  }
  if (others.length) values[options] = Object.fromEntries(others);
  return values;
}

/** `length` counts the parameters before the first that has a default. */
const hasDefault = (callee, place) => place >= callee.length;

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
