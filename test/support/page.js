// The Companion in a real browser: `chromium` on the PATH, or `firefox-esr` with RILLE_BROWSER=firefox.
import { execFileSync } from 'node:child_process'
import { chromium, firefox } from 'playwright-core'
import { onCleanUp } from './sandbox.js'
import { TOKEN } from './serve.js'

export const IS_FIREFOX = process.env.RILLE_BROWSER === 'firefox'

/** For a test of what the page does with the gateway's answers, which is the same in any browser. */
export const ONE_BROWSER = { skip: IS_FIREFOX }

export const DESK = { viewport: { width: 1280, height: 800 } }
export const PHONE = { viewport: { width: 360, height: 640 }, ...(!IS_FIREFOX && { hasTouch: true, isMobile: true }) }

const pathTo = (program) => execFileSync('sh', ['-c', `command -v ${program}`], { encoding: 'utf8' }).trim()

/** No test needs an emulated graphics card, which costs processor time. */
const NO_GPU = ['--disable-gpu', '--disable-software-rasterizer']

const launch = () =>
  IS_FIREFOX
    ? // Playwright drives a stock Firefox through WebDriver BiDi. From 1.65 on, it sends a command that the ESR lacks.
      firefox.launch({ channel: 'moz-firefox', executablePath: pathTo('firefox-esr') })
    : chromium.launch({ executablePath: pathTo('chromium'), args: ['--ignore-certificate-errors', ...NO_GPU] })

let launched

export async function closeBrowser() {
  await (await launched)?.close()
  launched = undefined
}

/** A browser profile of its own. An error in a page, or a breach of the content security policy, fails the test. */
export async function profile(options = DESK) {
  launched ??= launch()
  const context = await (await launched).newContext({ ignoreHTTPSErrors: true, ...options })
  const errors = []
  context.setDefaultTimeout(15_000)
  context.on('page', (page) => {
    page.on('pageerror', (error) => errors.push(error.message))
    page.on('console', (line) => /Content.Security.Policy|Trusted/.test(line.text()) && errors.push(line.text()))
  })
  onCleanUp(async () => {
    await context.close()
    if (errors.length > 0) throw new Error(errors.join('\n'))
  })
  return context
}

/** Opens an address in a new tab: of the profile given, or of a new one with these options. */
export async function visit(address, where) {
  const page = await (where?.newPage ? where : await profile(where)).newPage()
  await page.goto(address)
  const button = (name) => page.getByRole('button', { name, exact: true }).first()
  const draft = page.getByLabel('Message', { exact: true })
  return Object.assign(page, {
    button,
    draft,
    push: (name) => button(name).click(),
    follow: (name) => page.getByRole('link', { name }).first().click(),
    shows: (text) => page.getByText(text).filter({ visible: true }).first().waitFor(),
    card: (name) => page.getByRole('region', { name }),
    isLinked: (state) => page.getByRole('status').getByText(state, { exact: true }).waitFor(),
    transcript: () => page.locator('[role=log] > .items > :not(.working, .nothing)').allTextContents(),
    async send(text, how = 'Send') {
      await draft.fill(text)
      await button(how).click()
    },
  })
}

export const idOf = (path) => path.split('/').at(-1)

export const linkTo = (url, path) => `${url}/#token=${TOKEN}${path ? `&session=${idOf(path)}` : ''}`
