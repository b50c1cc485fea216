// The lines of `--json`. A script reads its result from the last, so a `turn.end` waits for whatever follows its turn.

let held = ''
let hasResult = false

function release(): void {
  if (held) process.stdout.write(held)
  held = ''
}

export function printJsonLine(event: { type: string; [field: string]: unknown }): void {
  if (hasResult) return
  const line = `${JSON.stringify(event)}\n`
  if (event.type === 'turn.start' || event.type === 'turn.end') release()
  if (event.type === 'turn.end') held = line
  else process.stdout.write(line)
}

/** Prints the last turn's end, if there was a turn. No line can follow it. */
export function endJsonLines(): void {
  hasResult ||= held !== ''
  release()
}
