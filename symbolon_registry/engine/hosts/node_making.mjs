// Makes the arguments that JSON has no value for, and notices which arguments a call has changed. It is the
// counterpart of calling/making.py, which describes the forms.

import { isDeepStrictEqual } from "node:util";
import { CallingError, isObject, memberName, toJson } from "./node_results.mjs";

const same = (value) => value;
const bytes = (text) => new Uint8Array(Buffer.from(text, "base64"));
const mapOf = (pairs) => new Map(pairs);

/** What stands for each of Python's standard values. Those that JavaScript has no class for stay text. */
const STANDARD = new Map([
  ...["Decimal", "time", "timedelta", "UUID", "Path", "PurePath", "tuple", "deque"].map((name) => [name, same]),
  ...["date", "datetime"].map((name) => [name, (text) => new Date(text)]),
  ...["set", "frozenset"].map((name) => [name, (items) => new Set(items)]),
  ...Object.entries({ bytes, bytearray: bytes, dict: mapOf, OrderedDict: mapOf }),
  ["float", (text) => Number(text.replace("inf", "Infinity"))],
  ["iter", (items) => items.values()],
]);

/** A step needs the result of an earlier one, which threw. */
class NoResultError extends Error {}
export const NO_RESULT = Symbol("no result");

/** Builds the arguments of one call or scenario. It is told how to pass them to a class and to a method. */
export class Maker {
  results = [];

  constructor(exports, watches, { construct, callMethod }) {
    Object.assign(this, { exports, watches, construct, callMethod });
  }

  made(value) {
    if (Array.isArray(value)) return value.map((item) => this.made(item));
    if (!isObject(value)) return value;
    if ("$result" in value) return this.resultOf(value.$result);
    if (!("$make" in value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.made(item)]));
    const args = this.made(value.args);
    if (STANDARD.has(value.$make) && Array.isArray(args)) return STANDARD.get(value.$make)(...args);
    const name = String(value.$make).split(":").pop();
    const { member } = exported(this.exports, name) ?? {};
    if (member === undefined) throw new CallingError(`could not be called: it has no \`${name}\` to make an argument of`);
    if (args == null) return member;
    const instance = this.construct(member, args);
    for (const step of value.then ?? []) this.callMethod(instance, String(step.call), this.made(step.args));
    return instance;
  }

  resultOf(step) {
    if (!Number.isInteger(step) || !(step in this.results)) {
      throw new CallingError(`could not be called: ${step} is not the number of an earlier step`);
    }
    if (this.results[step] === NO_RESULT) throw new NoResultError();
    return this.results[step];
  }

  /** Returns a function that gives `{ $changed }` with the new look of each of `args` that has one by then. */
  watch(args) {
    const watched = this.watches ? Object.entries(args ?? {}).map(([name, item]) => [name, item, lookOf(item)]) : [];
    return (meanings, path) => {
      const changed = watched.filter(([, item, before]) => !isDeepStrictEqual(before, lookOf(item)));
      const looks = changed.map(([name, item]) => [name, lookOf(item, meanings, [...path, "$changed", name])]);
      return looks.length ? { $changed: Object.fromEntries(looks) } : {};
    };
  }
}

/** Looks up `name` or `Class.name` among a module's exports. What a CommonJS module exports lies below `default`. */
export function exported(exports, path) {
  for (const root of [exports, exports?.default]) {
    let [holder, member] = [undefined, root];
    for (const part of path.split(".")) {
      const name = member == null ? undefined : memberName(member, part);
      [holder, member] = [member, name && member[name]];
    }
    if (member !== undefined) return { holder, member };
  }
  return null;
}

function lookOf(value, meanings = [], path = []) {
  try {
    return typeof value?.next === "function" ? null : toJson(value, meanings, path);
  } catch {
    return null;
  }
}
