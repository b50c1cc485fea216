// What npm runs when it installs Rille from a folder or a git URL.
import './ready.mjs'
import { cpSync, existsSync, realpathSync, unlinkSync } from 'node:fs'
import { join } from 'node:path'

// For `npm install -g GIT-URL`, npm runs a second install in a temporary clone, and that one inherits -g.
// It puts a link to the clone where the package is about to be unpacked, which would dangle once the clone is gone,
// and in doing so removes ripgrep and node-pty, the dependencies that are not bundled.
const { _PACOTE_NO_PREPARE_: isInTemporaryClone, npm_config_global_prefix: prefix = '' } = process.env
const installed = join(prefix, 'lib', 'node_modules', 'rille')
if (isInTemporaryClone && existsSync(installed) && realpathSync(installed) === realpathSync('.')) {
  unlinkSync(installed)
  for (const scope of ['@vscode', '@lydell'])
    cpSync(join('node_modules', scope), join(installed, 'node_modules', scope), { recursive: true })
}
