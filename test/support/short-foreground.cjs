// Preloaded into Rille: a command becomes a job after 300 ms in place of two minutes.
const { setTimeout } = globalThis
globalThis.setTimeout = Object.assign(
  (run, ms, ...args) => setTimeout(run, ms === 120_000 ? 300 : ms, ...args),
  setTimeout,
)
