// Written by `gate-check install`, which overwrites any edit. It gives OpenCode gate-check's hooks.
import { spawnSync } from "node:child_process"

const GATE_CHECK_COMMANDS = JSON.parse(String.raw`@COMMANDS@`)
const TIMEOUT_MS = 30000
// `opencode run` exits as soon as a session is idle, which is too late to send the agent back.
const IS_HEADLESS = process.argv.includes("run")
// By folder, the copy of this plugin that was loaded last. Any other does nothing.
const copies = (globalThis[Symbol.for("gate-check")] ??= new Map())

export const GateCheck = async ({ client, directory }) => {
  const sessions = new Map()
  const created = new Set()
  copies.set(directory, sessions)

  async function sessionOf(id) {
    if (!sessions.has(id)) {
      const { data } = await client.session.get({ path: { id } })
      if (!sessions.has(id)) sessions.set(id, { id, parent: data?.parentID })
    }
    return sessions.get(id)
  }

  function callHook(name, session, fields) {
    if (!GATE_CHECK_COMMANDS[name] || session.parent) return ""
    const input = JSON.stringify({ session_id: session.id, cwd: directory, ...fields })
    const options = { input, cwd: directory, shell: true, encoding: "utf8", timeout: TIMEOUT_MS }
    const result = spawnSync(GATE_CHECK_COMMANDS[name], options)
    return result.status === 0 ? result.stdout.trim() : ""
  }

  // Returns the reason, if the agent is to go on.
  function callStopHook(session, provisional) {
    const output = callHook("stop", session, {
      turn: session.turn,
      stop_hook_active: session.wasBlocked === true,
      permission_mode: session.agent === "plan" ? "plan" : "default",
      provisional,
    })
    const answer = JSON.parse(output || "{}")
    if (!provisional) {
      session.wasBlocked = Boolean(answer.reason)
      session.wasLetGo = !answer.reason
      session.reminder = ""
    }
    if (answer.systemMessage) tellTheUser(answer.systemMessage)
    return answer.reason
  }

  function tellTheUser(message) {
    if (IS_HEADLESS) console.error(message)
    else client.tui.showToast({ body: { message, variant: "warning", duration: 20000 } })
  }

  // Without the agent, a message would switch the session to the default one.
  function messageFor(session, part) {
    const { agent, model, variant } = session
    return { agent, model, variant, parts: [{ type: "text", ...part }] }
  }

  function onIdle(session) {
    const reply = session.lastReply
    session.lastReply = undefined
    // It was interrupted, it failed, a permission was refused, or it only wrote a summary.
    if (!reply?.finish || reply.finish === "tool-calls" || reply.error || reply.summary) return
    const text = callStopHook(session, false)
    if (text && IS_HEADLESS) {
      tellTheUser(text) // the reply had no text, so there was no moment to send it back
    } else if (text) {
      const body = messageFor(session, { text, metadata: { gateCheck: "block" } })
      client.session.promptAsync({ path: { id: session.id }, body })
    }
  }

  const hooks = {
    async event({ event }) {
      const { info, sessionID } = event.properties ?? {}
      if (event.type === "session.created") created.add(info.id)
      const session = sessions.get(sessionID ?? info?.sessionID)
      if (!session) return
      if (event.type === "message.updated" && info.role === "assistant") {
        session.lastReply = info
      } else if (event.type === "session.compacted") {
        session.reminder = callHook("resume", session, { source: "compact" })
      } else if (event.type === "session.idle") {
        onIdle(session)
      }
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      const session = await sessionOf(sessionID)
      Object.assign(session, { agent: message.agent, model: message.model })
      session.variant = message.model?.variant
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic && !markOf(part))
      if (!typed.length) return
      if (!session.turn && !created.has(sessionID)) {
        session.reminder = callHook("resume", session, { source: "resume" })
      }
      Object.assign(session, { turn: message.id, wasBlocked: false, wasLetGo: false })
      let prompt = typed.map((part) => part.text).join("\n")
      if (IS_HEADLESS) prompt = withoutAddedQuotes(prompt)
      callHook("prompt", session, { prompt })
    },

    async "shell.env"({ sessionID }, { env }) {
      if (!sessionID) return
      let session = await sessionOf(sessionID)
      while (session.parent) session = await sessionOf(session.parent)
      env.OPENCODE_SESSION_ID = session.id
    },

    async "experimental.chat.system.transform"({ sessionID }, { system }) {
      const reminder = sessions.get(sessionID)?.reminder
      if (reminder) system.push(reminder)
    },

    // A message that is stored before the reply ends keeps a headless run going. It is not yet
    // known whether the reply ends here or goes on to call a tool, so nothing is counted.
    async "experimental.text.complete"({ sessionID, messageID }) {
      const session = await sessionOf(sessionID)
      if (!IS_HEADLESS || session.wasLetGo || session.heldReply === messageID) return
      if (session.lastReply?.summary) return
      const text = callStopHook(session, true)
      if (!text) return
      session.heldReply = messageID
      const part = { text, synthetic: true, metadata: { gateCheck: "provisional" } }
      const body = { ...messageFor(session, part), noReply: true }
      await client.session.prompt({ path: { id: sessionID }, body })
    },

    // Now it is known. After a tool call the message is dropped, and otherwise the stop counts.
    async "experimental.chat.messages.transform"(_, { messages }) {
      for (let index = messages.length - 1; index > 0; index--) {
        if (!messages[index].parts.some((part) => markOf(part) === "provisional")) continue
        const reply = messages[index - 1]
        const session = sessions.get(reply.info.sessionID)
        if (reply.parts.some((part) => part.type === "tool")) {
          messages.splice(index, 1)
        } else if (session?.heldReply === reply.info.id) {
          session.heldReply = undefined
          callStopHook(session, false)
        }
      }
    },
  }

  // A fault here must not stop the user's session.
  const guarded = {}
  for (const [name, hook] of Object.entries(hooks)) {
    guarded[name] = async (input, output) => {
      try {
        if (copies.get(directory) === sessions) await hook(input, output)
      } catch (error) {
        tellTheUser(`gate-check: the plugin failed, so it is not blocking (${error})`)
      }
    }
  }
  return guarded
}

function markOf(part) {
  return part.metadata?.gateCheck
}

// `opencode run` puts quotes around an argument that holds a space.
function withoutAddedQuotes(prompt) {
  const quoted = /^"((?:[^"]|(?<=\\)")*)"$/.exec(prompt.trim())
  return quoted ? quoted[1].replaceAll('\\"', '"') : prompt
}
