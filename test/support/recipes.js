import { chmodSync } from 'node:fs'
import { textOf } from './manual.js'
import { RILLE } from './sandbox.js'

/** The code under a heading of docs/automation.md. */
export const recipe = (heading, language) =>
  new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'ms').exec(
    textOf('docs/automation.md').split(`## Recipe: ${heading}\n`)[1],
  )[1]

/** Runs a command with a `rille` that reaches only the scripted model. */
export function runRecipe(box, argv, env = {}) {
  box.write({
    '~/bin/rille': `#!/bin/sh\nexec '${process.execPath}' '${RILLE}' --base-url ${box.model.url} "$@"\n`,
    '~/.gitconfig': '[user]\nname = Test\nemail = test@example.com\n',
  })
  chmodSync(box.path('~/bin/rille'), 0o755)
  const PATH = `${box.path('~/bin')}:${box.env.PATH}`
  return box.spawn(argv, { env: { PATH, ANTHROPIC_API_KEY: 'scripted', ...env } }).done
}
