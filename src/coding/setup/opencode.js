// Passes OpenCode's events to ContextGraph, and its answers to the model. `cg init` writes this file.
import { spawn } from "node:child_process"

const PROGRAM = "cg"
const TIMEOUT_MS = 2000

// OpenCode calls every export as a plugin, so this must stay the only one.
export const ContextGraph = async ({ client, directory }) => {
  const sessions = new Map()
  const running = new Set()

  // Resolves to the context for the model, or to "" if there is none or anything goes wrong.
  const send = (session_id, hook_event_name, fields) => {
    const answer = new Promise((resolve) => {
      const event = JSON.stringify({ hook_event_name, session_id, cwd: directory, ...fields })
      const child = spawn(PROGRAM, ["hook", "--tool", "opencode"], { cwd: directory, stdio: ["pipe", "pipe", "ignore"] })
      let output = ""
      const timer = setTimeout(() => {
        child.kill("SIGKILL")
        resolve("")
      }, TIMEOUT_MS)
      const finish = () => {
        clearTimeout(timer)
        resolve(output)
      }
      child.on("error", finish).on("close", finish)
      child.stdout.setEncoding("utf8").on("data", (text) => (output += text))
      child.stdin.on("error", () => {}).end(event)
    })
      .then((output) => JSON.parse(output).hookSpecificOutput.additionalContext)
      .then((context) => (typeof context === "string" ? context : ""), () => "")
      .finally(() => running.delete(answer))
    running.add(answer)
    return answer
  }

  // A subagent's work counts towards the session that started it.
  const session = async (id) => {
    if (!sessions.has(id)) {
      const parent = (await client.session.get({ path: { id } })).data?.parentID
      const root = parent ? (await session(parent)).root : id
      if (!sessions.has(id)) sessions.set(id, { root, subagent: Boolean(parent) })
    }
    return sessions.get(id)
  }

  const hooks = {
    config: async (config) => {
      config.mcp ??= {}
      config.mcp.contextgraph ??= { type: "local", command: [PROGRAM, "mcp"] }
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      const state = await session(sessionID)
      if (state.subagent) return
      await (state.context ??= send(sessionID, "SessionStart", { source: "startup" }))
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      if (!typed.length) return
      const text = await send(sessionID, "UserPromptSubmit", { prompt: typed.map((part) => part.text).join("\n") })
      // Parts are ordered by id. A synthetic one reaches the model but is not shown as the user's.
      const id = `${parts.at(-1).id}cg`
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },

    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const context = await sessions.get(sessionID)?.context
      if (context) system.push(context)
    },

    "tool.execute.after": async ({ sessionID, tool, args }, result) => {
      const { root } = await session(sessionID)
      const context = await send(root, "PostToolUse", { tool_name: tool, tool_input: args, tool_response: result })
      if (!context) return
      if (typeof result.output === "string") result.output += `\n\n${context}`
      else result.content?.push({ type: "text", text: context })
    },

    "experimental.session.compacting": async ({ sessionID }) => {
      const state = await session(sessionID)
      if (state.subagent) return
      state.compacting = true
      await send(sessionID, "PreCompact", {})
    },

    "experimental.text.complete": async ({ sessionID }, { text }) => {
      const state = sessions.get(sessionID)
      if (state && !state.compacting) state.answer = text
    },

    // OpenCode does not wait for this hook, so it starts the program before any `await`.
    event: async ({ event: { type, properties } }) => {
      const id = properties?.sessionID
      const state = sessions.get(id)
      if (!state || state.subagent) return
      if (type === "session.compacted") {
        state.compacting = false
        state.context = send(id, "SessionStart", { source: "compact" })
      } else if (type === "session.idle") {
        send(id, "Stop", { last_assistant_message: state.answer ?? null })
        state.answer = undefined
        state.compacting = false
      }
    },

    // Keeps `opencode run` alive until Stop is delivered.
    dispose: () => Promise.all(running),
  }
  const quiet = (hook) => (...args) => hook(...args).then(() => {}, () => {})
  return Object.fromEntries(Object.entries(hooks).map(([name, hook]) => [name, quiet(hook)]))
}
