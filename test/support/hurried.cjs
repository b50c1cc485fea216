// Preloaded into Rille: a 102 comes every 100 ms in place of ten seconds, and a peer has 2 seconds in place of 30.
const { setInterval, setTimeout } = globalThis
globalThis.setInterval = (run, ms, ...args) => setInterval(run, ms === 10_000 ? 100 : ms, ...args)
globalThis.setTimeout = Object.assign(
  (run, ms, ...args) => setTimeout(run, ms === 30_000 ? 2000 : ms, ...args),
  setTimeout,
)
