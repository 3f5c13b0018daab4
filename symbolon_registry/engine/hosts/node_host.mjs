// Serves an export of a module over JSON Lines, as python_host.py serves a function. The arguments are the
// module, the export's name, and how to call it. The first line says whether it loaded.

import { createRequire } from "node:module";
import { isAbsolute, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath, pathToFileURL } from "node:url";
import { CallingError, Target, classNames } from "./node_calling.mjs";

const OURS = new URL(".", import.meta.url).href;
const MOST_FRAMES = 12;
const NOT_FOR_IMPORT = ["ERR_PACKAGE_PATH_NOT_EXPORTED", "ERR_UNSUPPORTED_DIR_IMPORT", "ERR_MODULE_NOT_FOUND"];

class NoSuchFunctionError extends Error {}

/** `load` imports a module by its name, as the project itself would. */
export async function serve(load) {
  const [module, name, choice] = process.argv.splice(1);
  const write = process.stdout.write.bind(process.stdout);
  const reply = (message) => write(`${JSON.stringify(message)}\n`);
  // Standard output is kept for the protocol, so that loaded code can print freely.
  process.stdout.write = process.stderr.write.bind(process.stderr);
  const tracer = JSON.parse(choice).traces && (await newTracer());
  let target;
  try {
    const exports = await (isAbsolute(module) ? load(pathToFileURL(module).href) : loadPackage(load, module));
    target = Target.find(exports, name, JSON.parse(choice));
    if (!target) throw new NoSuchFunctionError(`it does not export the function \`${name}\`${offered(exports)}`);
  } catch (error) {
    return reply({ error: described(error) });
  }
  reply({ output: { call: target.call, likely: target.likelyCall() } });
  if (tracer) tracer.begin();
  for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
    const message = await answer(target, JSON.parse(line));
    reply(tracer ? { ...message, trail: wellFormed(tracer.trail()) } : message);
  }
}

/** A Node that was built without the inspector has none. */
async function newTracer() {
  return process.features.inspector && new (await import("./node_tracing.mjs")).Tracer();
}

/** Some names mean something only to `require`: its own condition in `exports`, a folder, or no extension. */
async function loadPackage(load, name) {
  try {
    return await load(name);
  } catch (error) {
    if (!NOT_FOR_IMPORT.includes(error?.code)) throw error;
    let file;
    try {
      file = createRequire(resolve("index.js")).resolve(name);
    } catch {
      throw error;
    }
    return load(pathToFileURL(file).href);
  }
}

async function answer(target, input) {
  try {
    return await target.answer(input);
  } catch (error) {
    if (error instanceof CallingError) return { breach: error.message };
    return { error: described(error) };
  }
}

function offered(exports) {
  const names = Object.keys(exports).filter((name) => typeof exports[name] === "function");
  return names.length ? `, only ${names.slice(0, 12).join(", ")}` : "";
}

function described(error) {
  const [type, ...bases] = classNames(error);
  const frames = String(error?.stack ?? "")
    .split("\n")
    .filter((line) => /^\s+at /.test(line) && !line.includes(OURS) && !/node:|\[eval/.test(line))
    .map((line) => line.trim().replace(/file:\/\/[^\s:)]+/, (url) => fileURLToPath(url)));
  const message = String(error?.message ?? error);
  return {
    type,
    bases,
    message: wellFormed(message.slice(0, 2000)),
    place: frames.map((frame) => /(\/[^()]+:\d+):\d+\)?$/.exec(frame)?.[1]).find(Boolean),
    traceback: wellFormed(frames.slice(0, MOST_FRAMES).join("\n")),
    missing: /MODULE_NOT_FOUND$/.test(error?.code) && /^Cannot find \w+ '([^./][^']*)/.exec(message)?.[1],
  };
}

const wellFormed = (text) => text.replace(/\p{Surrogate}/gu, "?");
