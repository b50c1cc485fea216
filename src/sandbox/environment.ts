import { withoutLogins, withoutProxyOptions, withoutSecretOptions } from './home/formats/credentials.ts'
import type { Profile } from './profile.ts'

const SECRET_NAME = /SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|(KEY|TOKEN|AUTH|COOKIE|DSN|_PASS|_PWD|_PAT)S?(_|$)/i
const ADDRESS_WITH_PASSWORD = /:\/\/[^/\s:]*:[^/\s]*@/
/** Without one of these, a tool would ask the public registry for the user's private packages. */
const REGISTRY_NAME =
  /^(npm_config_|yarn_|bun_|corepack_|pip_|uv_|cargo_).*(registry|registry_server|index|index_url)$|^GOPROXY$/i
const JAVA_OPTIONS_NAME = /^(_?JAVA|JAVA_TOOL|JDK_JAVA|MAVEN|GRADLE|SBT)_(OPTS|OPTIONS|ARGS)$/

/** On Linux each sandbox has a network of its own, so the port is free there, and settings files can name it. */
export const PROXY_PORT = 61_380

export const isSecretVariable = (name: string, value = ''): boolean =>
  // With IDENTITY_HEADER, a process on an Azure app host is given the managed identity's tokens.
  SECRET_NAME.test(name) || name === 'IDENTITY_HEADER' || ADDRESS_WITH_PASSWORD.test(value)

/** An environment, by default Rille's own, less whatever looks like a secret. */
export function withoutSecrets(
  { env, keyNames }: Pick<Profile, 'env' | 'keyNames'>,
  all = process.env,
): NodeJS.ProcessEnv {
  const isSecret = (name: string, value?: string): boolean =>
    keyNames.includes(name) || isSecretVariable(name, value) || /^GIT_CONFIG_(COUNT|VALUE)/.test(name)
  const cleaned = (name: string, value = ''): string =>
    REGISTRY_NAME.test(name) ? withoutLogins(value) : JAVA_OPTIONS_NAME.test(name) ? withoutSecretOptions(value) : value
  const kept = Object.entries(all)
    .map(([name, value]) => [name, env.includes(name) ? value : value && cleaned(name, value)] as const)
    .filter(([name, value]) => env.includes(name) || !isSecret(name, value))
  return Object.fromEntries(kept)
}

export const javaProxy = (port: number): string[] =>
  ['http', 'https'].flatMap((scheme) => [`${scheme}.proxyHost=127.0.0.1`, `${scheme}.proxyPort=${port}`])

/**
 * @param env the variables that commands would have otherwise
 * @param port without it, there is no proxy, and those that the user named are out of reach
 */
export function proxyVariables(env: NodeJS.ProcessEnv, port?: number): NodeJS.ProcessEnv {
  const proxy = port ? `http://127.0.0.1:${port}` : ''
  const names = { HTTP_PROXY: proxy, HTTPS_PROXY: proxy, ALL_PROXY: proxy, NO_PROXY: 'localhost,127.0.0.1,::1' }
  const lowerCase = Object.entries(names).map(([name, value]) => [name.toLowerCase(), value])
  const java: NodeJS.ProcessEnv = {}
  for (const [name, value = ''] of Object.entries(env))
    if (JAVA_OPTIONS_NAME.test(name)) java[name] = withoutProxyOptions(value)
  // Elsewhere no file of the JDK can be replaced.
  if (port && process.platform !== 'linux')
    java.JAVA_TOOL_OPTIONS = [java.JAVA_TOOL_OPTIONS ?? '', ...javaProxy(port)].join(' -D').trim()
  return { ...names, ...Object.fromEntries(lowerCase), ...java, NODE_USE_ENV_PROXY: '1' }
}
