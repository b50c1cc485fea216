// Preloaded into Rille: its wall clock is ahead by the milliseconds in a file. See clock.js.
const { readFileSync } = require('node:fs')

const { now } = Date
Date.now = () => now() + Number(readFileSync(process.env.RILLE_TEST_CLOCK, 'utf8'))
