// For interfaces.py: each line of input names a method of the TypeScript SDK and its argument, and gets an empty answer.
import { createInterface } from "node:readline";
import { ContextGraph } from "../sdk/typescript/dist/index.js";

const cg = await ContextGraph.local();
for await (const line of createInterface({ input: process.stdin })) {
  const [method, argument] = JSON.parse(line);
  await cg[method](argument);
  console.log("null");
}
