import { createHash } from 'node:crypto'
import { chmodSync } from 'node:fs'
import { text } from 'node:stream/consumers'
import { describe, expect, test } from 'vitest'
import { answer, azure, bedrock, cloudBox, googleTokens, secretOf, vertex } from '../../support/clouds.js'
import { loopback } from '../../support/loopback.js'
import { call } from '../../support/model.js'
import { openChat } from '../../support/terminal.js'
import { secureLoopback } from '../../support/tls.js'

const inAnHour = () => new Date(Date.now() + 3_600_000)
const modelFindings = async (box) =>
  JSON.parse((await box.run(['check', '--json'])).stdout).filter(({ subject }) => subject === 'model')

/** Runs a turn of two steps, and gives whom each request was proved as. */
async function provedAs(box, ...flags) {
  box.model.reply(call('glob', { pattern: '*' }))
  const { stdout, stderr } = await box.ask('hi', ...flags)
  expect([stdout, /warning/i.test(stderr)], stderr).toEqual(['Done.\n', false])
  return box.seen.map(({ as }) => as)
}

function script(box, path, body) {
  box.write({ [path]: `#!/bin/sh\n${body}\n` })
  chmodSync(box.path(path), 0o755)
  return box.path(path)
}

describe('bedrock', () => {
  const PRESET = ['--model', 'bedrock/global.anthropic.claude-sonnet-5-5']
  const keys = (id) => `aws_access_key_id = ${id}\naws_secret_access_key = ${secretOf(id)}\n`
  const temporary = (id, Expiration = inAnHour().toISOString()) => ({
    AccessKeyId: id,
    SecretAccessKey: secretOf(id),
    SessionToken: `session-of-${id}`,
    Expiration,
  })
  async function aws(env = {}) {
    const box = await cloudBox()
    await bedrock(box)
    Object.assign(box.env, env)
    return box
  }

  test('a bearer token comes first, then the keys in the environment', async () => {
    const { AccessKeyId, SecretAccessKey, SessionToken } = temporary('ASIA1')
    const box = await aws({ AWS_ACCESS_KEY_ID: AccessKeyId, AWS_SECRET_ACCESS_KEY: SecretAccessKey })
    Object.assign(box.env, { AWS_SESSION_TOKEN: SessionToken, AWS_DEFAULT_REGION: 'eu-west-1' })
    await provedAs(box, ...PRESET)
    box.env.AWS_BEARER_TOKEN_BEDROCK = 'good-bearer'
    expect(await provedAs(box, ...PRESET)).toEqual(['ASIA1', 'ASIA1', 'good-bearer', 'good-bearer'])
  })

  test("a profile gives keys and a region, and the provider's own outranks AWS_PROFILE", async () => {
    const box = await aws({ AWS_PROFILE: 'home' })
    box.write({
      '~/.aws/config': '[profile home]\nregion = eu-west-1\n[profile work]\nregion = eu-west-1\n',
      '~/.aws/credentials': `[home]\n${keys('AKIAHOME')}[work]\n${keys('AKIAWORK')}`,
    })
    await provedAs(box, ...PRESET)
    box.use('bedrock', 'anthropic.claude-sonnet-5-5', "profile = 'work'")
    expect(await provedAs(box)).toEqual(['AKIAHOME', 'AKIAHOME', 'AKIAWORK', 'AKIAWORK'])
  })

  test.each([
    ['once while its keys last', 3_600_000, 'x\n'],
    ['again when they are about to expire', 60_000, /^(x\n){2,}$/],
  ])('credential_process runs %s, and never for a check', async (_, ms, runs) => {
    const box = await aws()
    const output = JSON.stringify({ Version: 1, ...temporary('ASIA2', new Date(Date.now() + ms).toISOString()) })
    const program = script(box, '~/keys', `echo x >> ~/runs; echo '${output}'`)
    box.write({ '~/.aws/config': `[default]\nregion = eu-west-1\ncredential_process = ${program}\n` })
    box.use('bedrock', 'anthropic.claude-sonnet-5-5')
    expect((await modelFindings(box))[0].message).toContain('with the AWS profile "default" (no request was made)')
    expect(box.exists('~/runs')).toBe(false)
    expect(await provedAs(box)).toEqual(['ASIA2', 'ASIA2'])
    expect(box.read('~/runs')).toEqual(typeof runs === 'string' ? runs : expect.stringMatching(runs))
  })

  test('SSO trades the cached token for keys, and an expired session says what to run', async () => {
    const box = await aws()
    const asked = []
    box.env.AWS_ENDPOINT_URL_SSO = await loopback(({ url, headers }, response) => {
      asked.push([Object.fromEntries(new URLSearchParams(url.split('?')[1])), headers['x-amz-sso_bearer_token']])
      const roleCredentials = {
        accessKeyId: 'ASIA3',
        secretAccessKey: secretOf('ASIA3'),
        sessionToken: 'session-of-ASIA3',
      }
      answer(response, { roleCredentials: { ...roleCredentials, expiration: +inAnHour() } })
    })
    const cache = `~/.aws/sso/cache/${createHash('sha1').update('acme').digest('hex')}.json`
    box.write({
      '~/.aws/config': `[default]\nregion = eu-west-1\nsso_session = acme\nsso_account_id = 1\nsso_role_name = Dev
[sso-session acme]\nsso_region = us-east-1\nsso_start_url = ${box.env.AWS_ENDPOINT_URL_SSO}\n`,
      [cache]: JSON.stringify({ accessToken: 'portal', expiresAt: new Date(0) }),
    })
    expect((await box.ask('hi', ...PRESET)).stderr).toMatch(
      /could not sign in with the AWS profile "default" .*aws sso login/,
    )
    box.write({ [cache]: JSON.stringify({ accessToken: 'portal', expiresAt: inAnHour() }) })
    expect(await provedAs(box, ...PRESET)).toEqual(['ASIA3', 'ASIA3'])
    expect(asked).toEqual([[{ account_id: '1', role_name: 'Dev' }, 'portal']])
  })

  test.each([
    [
      'AssumeRole',
      {},
      `[default]\nrole_arn = arn:aws:iam::1:role/r\nsource_profile = base\n[profile base]\n${keys('AKIA1')}`,
    ],
    ['AssumeRoleWithWebIdentity', { AWS_WEB_IDENTITY_TOKEN_FILE: '../jwt', AWS_ROLE_ARN: 'arn:aws:iam::1:role/r' }, ''],
  ])('a role is taken with %s', async (action, env, config) => {
    const box = await aws({ AWS_REGION: 'eu-west-1', ...env })
    box.write({ '~/.aws/config': config, '~/jwt': 'token' })
    box.env.AWS_ENDPOINT_URL_STS = await loopback(async (request, response) => {
      const name = new URLSearchParams(await text(request)).get('Action')
      const fields = Object.entries(temporary(`ASIA${name}`)).map(([key, value]) => `<${key}>${value}</${key}>`)
      response.end(
        `<${name}Response><${name}Result><Credentials>${fields.join('')}</Credentials></${name}Result></${name}Response>`,
      )
    })
    expect(await provedAs(box, ...PRESET)).toEqual([`ASIA${action}`, `ASIA${action}`])
  })

  test('keys that were refused are read again, so a chat outlives them', async () => {
    const box = await aws({ AWS_REGION: 'eu-west-1' })
    box.write({ '~/.aws/credentials': '[default]\naws_access_key_id = AKIAOLD\naws_secret_access_key = stale\n' })
    const chat = await openChat(box, PRESET, { cols: 160 })
    chat.send('one')
    await chat.settlesOn('check the AWS profile "default".')
    box.write({ '~/.aws/credentials': `[default]\n${keys('AKIANEW')}` })
    chat.send('two')
    await chat.settlesOn('Done.')
    expect(box.seen.map(({ as }) => as)).toEqual([undefined, 'AKIANEW'])
  })
})

describe('vertex', () => {
  const ADC = '~/.config/gcloud/application_default_credentials.json'
  async function google(options) {
    const box = await cloudBox()
    box.env.GOOGLE_CLOUD_LOCATION = 'us-east5'
    box.use('vertex', 'claude-sonnet-5-5', `base_url = '${await vertex(box)}'`)
    return { box, ...(await googleTokens(options)) }
  }

  test.each([
    [3600, ['good-1', 'good-1']],
    [1, ['good-1', 'good-2']],
  ])(
    "a service account's signed JWT buys a token for %i s, and its file names the project",
    async (lifetime, tokens) => {
      const { box, robot, grants } = await google({ lifetime })
      box.write({ '~/robot.json': JSON.stringify(robot) })
      box.env.GOOGLE_APPLICATION_CREDENTIALS = box.path('~/robot.json')
      expect([(await modelFindings(box))[0].message, grants]).toEqual([expect.stringContaining('~/robot.json'), []])
      expect(await provedAs(box)).toEqual(tokens)
      expect(box.seen[0].url).toBe(
        '/v1/projects/acme-1/locations/us-east5/publishers/anthropic/models/claude-sonnet-5-5:streamRawPredict',
      )
    },
  )

  test("gcloud's default credentials serve Gemini, with their quota project", async () => {
    const { box, user, grants } = await google()
    box.write({ [ADC]: JSON.stringify({ ...user, quota_project_id: 'billed' }) })
    Object.assign(box.env, { GOOGLE_CLOUD_PROJECT: 'acme-2', GOOGLE_VERTEX_API_KEY: 'not-for-this' })
    expect([await provedAs(box, '--model', 'sky/gemini-3.8-flash'), grants]).toEqual([
      ['good-1', 'good-1'],
      ['refresh_token'],
    ])
    const [{ url, headers }] = box.seen
    expect(url).toBe(
      '/v1beta1/projects/acme-2/locations/us-east5/publishers/google/models/gemini-3.8-flash:streamGenerateContent?alt=sse',
    )
    expect([headers['x-goog-user-project'], headers['x-goog-api-key']]).toEqual(['billed', undefined])
  })

  test('a revoked sign-in and a damaged file are named, and the file is not quoted', async () => {
    const { box, user } = await google()
    box.write({ [ADC]: JSON.stringify({ ...user, refresh_token: 'revoked', quota_project_id: 'p' }) })
    expect((await box.ask('hi')).stderr).toContain(
      `sky could not sign in with the credentials in ${ADC} (invalid_grant).`,
    )
    box.write({ [ADC]: '{"private_key": SECRET}' })
    const { stderr } = await box.ask('hi')
    expect([stderr.includes(ADC), stderr.includes('SECRET'), box.seen]).toEqual([true, false, []])
  })
})

describe('azure', () => {
  const PRESET = ['--model', 'azure/gpt-6.1-sol']

  test.each([
    ['AZURE_OPENAI_API_KEY', '/', 'api-key'],
    ['AZURE_API_KEY', '/openai', 'api-key'],
    ['AZURE_OPENAI_AD_TOKEN', '/openai/v1/', 'authorization'],
  ])('%s, with an endpoint that ends in %s', async (name, path, header) => {
    const box = await cloudBox()
    Object.assign(box.env, { [name]: 'good-key', AZURE_OPENAI_ENDPOINT: (await azure(box)) + path })
    expect(await provedAs(box, ...PRESET)).toEqual(['good-key', 'good-key'])
    expect(['api-key', 'authorization'].filter((each) => box.seen[0].headers[each])).toEqual([header])
  })

  test.each([
    [{ AZURE_CLIENT_SECRET: 'hush' }, { client_secret: 'hush' }],
    [{ AZURE_FEDERATED_TOKEN_FILE: '../jwt' }, { client_assertion: 'federated' }],
  ])('an application gets one Entra token with %j', async (env, proof) => {
    const box = await cloudBox()
    const grants = []
    const authority = await secureLoopback(box, async (request, response) => {
      const tenant = `${authority}/acme`
      if (request.url !== '/acme/v2.0/.well-known/openid-configuration') {
        grants.push({
          path: request.url.split('?')[0],
          ...Object.fromEntries(new URLSearchParams(await text(request))),
        })
        return answer(response, { token_type: 'Bearer', access_token: 'good-app', expires_in: 3600 })
      }
      const endpoints = {
        token_endpoint: `${tenant}/oauth2/v2.0/token`,
        authorization_endpoint: tenant,
        jwks_uri: tenant,
      }
      answer(response, { issuer: `${tenant}/v2.0`, ...endpoints })
    })
    box.write({ '~/jwt': 'federated' })
    Object.assign(box.env, env, { AZURE_TENANT_ID: 'acme', AZURE_CLIENT_ID: 'app', AZURE_AUTHORITY_HOST: authority })
    box.env.AZURE_OPENAI_ENDPOINT = await azure(box)
    expect(await provedAs(box, ...PRESET)).toEqual(['good-app', 'good-app'])
    const scope = expect.stringContaining('https://cognitiveservices.azure.com/.default')
    expect(grants).toMatchObject([{ path: '/acme/oauth2/v2.0/token', client_id: 'app', scope, ...proof }])
  })

  test("az's account gives one Entra token for many requests", async () => {
    const box = await cloudBox()
    const token = JSON.stringify({ accessToken: 'good-entra', expires_on: Math.round(inAnHour() / 1000) })
    script(box, '~/bin/az', `echo "$@" >> ~/runs; echo '${token}'`)
    box.write({ '~/.azure/azureProfile.json': '{}' })
    Object.assign(box.env, { PATH: `${box.path('~/bin')}:${box.env.PATH}`, AZURE_OPENAI_ENDPOINT: await azure(box) })
    expect(await provedAs(box, ...PRESET)).toEqual(['good-entra', 'good-entra'])
    expect(box.read('~/runs')).toBe(
      'account get-access-token --output json --resource https://cognitiveservices.azure.com\n',
    )
  })
})

const GOOGLE_TOKEN = { CLOUDSDK_AUTH_ACCESS_TOKEN: 'good-1' }

test.each([
  ['bedrock', {}, 'needs a region: set AWS_REGION'],
  ['bedrock', { AWS_REGION: 'eu-west-1' }, 'has no credentials: set AWS_BEARER_TOKEN_BEDROCK'],
  ['bedrock', { AWS_REGION: 'example.com/' }, '"example.com/" is not a region'],
  ['bedrock', { AWS_PROFILE: 'gone' }, 'cannot find the AWS profile "gone"'],
  ['vertex', {}, 'has no credentials: run gcloud auth application-default login'],
  ['vertex', { GOOGLE_APPLICATION_CREDENTIALS: 'gone.json' }, 'cannot use the credentials in gone.json'],
  ['vertex', GOOGLE_TOKEN, 'needs a project: set GOOGLE_CLOUD_PROJECT'],
  ['vertex', { ...GOOGLE_TOKEN, GOOGLE_CLOUD_PROJECT: 'p' }, 'needs a region: set GOOGLE_CLOUD_LOCATION'],
  ['azure', { AZURE_OPENAI_API_KEY: 'good-1' }, 'needs a resource: set AZURE_RESOURCE_NAME'],
  ['azure', { AZURE_OPENAI_ENDPOINT: 'acme' }, 'needs AZURE_OPENAI_ENDPOINT to start with https://'],
  ['azure', { AZURE_RESOURCE_NAME: 'acme' }, 'has no credentials: set AZURE_OPENAI_API_KEY'],
])('%s with %j says in one line that it %s', async (api, env, sentence) => {
  const box = await cloudBox()
  const requests = []
  const url = await loopback((request, response) => requests.push(request.url) && response.writeHead(500).end())
  Object.assign(box.env, env)
  // Azure's resource is its address.
  box.use(api, 'm', api === 'azure' ? '' : `base_url = '${url}'`)
  const { status, stderr } = await box.ask('hi')
  expect([status, stderr.trim().split('\n')]).toEqual([2, [expect.stringContaining(sentence)]])
  expect(await modelFindings(box)).toMatchObject([{ level: 'error', message: expect.stringContaining(sentence) }])
  expect(requests).toEqual([])
})

test.each(['bedrock', 'vertex', 'azure'])(
  "with machine_identity, %s passes a check as the machine's own",
  async (api) => {
    const box = await cloudBox()
    box.use(api, 'm', `base_url = '${box.model.url}', machine_identity = true, region = 'r', project = 'p'`)
    expect((await modelFindings(box))[0].message).toContain("with this machine's")
  },
)

test("a cloud's variables choose no model, and put none of its models on offer", async () => {
  const box = await cloudBox()
  Object.assign(box.env, GOOGLE_TOKEN, { AWS_BEARER_TOKEN_BEDROCK: 'good-1', AZURE_OPENAI_API_KEY: 'good-1' })
  box.write({ '~/.config/rille/config.lua': '' })
  expect((await modelFindings(box))[0].message).toContain('No model is set')
  const { stdout } = await box.ask("/lua table.concat(agent.get_models(), ' ')")
  expect([stdout.includes('local/'), /bedrock|vertex|azure/.test(stdout)]).toEqual([true, false])
})
