import { createHash } from 'node:crypto'
import { crc32 } from 'node:zlib'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { sandbox } from '../../support/sandbox.js'

/** What each Lua expression gives, as `tostring` writes it. */
async function evaluate(expressions, { before = '', env } = {}) {
  const box = await sandbox()
  const each = expressions.map((source) => `function() return ${source} end`)
  box.write({
    'cases.lua': `${before}
      local out = {}
      for i, case in ipairs { ${each.join(',\n')} } do out[i] = tostring((select(2, pcall(case)))) end
      return agent.json.encode(out)`,
  })
  box.config('agent.set_options { lua_timeout_ms = 30000 }')
  const { stdout, stderr } = await box.run(['-p', "/lua dofile 'cases.lua'"], { env })
  expect(stderr).toBe('')
  return JSON.parse(stdout)
}

/** Each case is an expression and its text. */
async function expectAll(cases, options) {
  const sources = cases.map(([source]) => source)
  const given = await evaluate(sources, options)
  expect(sources.map((source, at) => [source, given[at]])).toEqual(cases)
}

const MAX = 2n ** 53n
const fits = (n) => -MAX <= n && n <= MAX
const nearPower = fc
  .tuple(fc.constantFrom(0n, 8n, 31n, 32n, 52n, 53n), fc.bigInt(-2n, 2n), fc.constantFrom(1n, -1n))
  .map(([power, offset, sign]) => sign * (2n ** power + offset))
const whole = fc.oneof(nearPower.filter(fits), fc.bigInt(-MAX, MAX), fc.bigInt(-(2n ** 33n), 2n ** 33n))
const sample = (...parts) => fc.sample(fc.tuple(...parts), { seed: 20, numRuns: 150 })

const mod = (a, b) => ((a % b) + b) % b
const shift = (a, b) => BigInt.asIntN(64, BigInt.asUintN(64, a) << b)
const hex = (n) => BigInt.asUintN(64, n).toString(16)

test('operators agree with BigInt, whether the compiler or the machine works them out', async () => {
  const cases = sample(whole, whole, fc.bigInt(-70n, 70n)).flatMap(([a, b, by]) =>
    [
      ['A + B', a + b],
      ['A - B', a - b],
      ['A * B', a * b],
      ['-A', -a],
      ['A & B', a & b],
      ['A | B', a | b],
      ['A ~ B', a ^ b],
      ['~A', ~a],
      [`A << ${by}`, shift(a, by)],
      [`A >> ${by}`, shift(a, -by)],
      ['(A * B + A) & 0xffffffff', (a * b + a) & 0xffffffffn],
      ['(A * B) >> 40', shift(a * b, -40n)],
      ['(A * 1000 - B) % 1000003', mod(a * 1000n - b, 1000003n)],
      ...(b === 0n
        ? []
        : [
            ['A // B', (a - mod(a, b)) / b],
            ['A % B', mod(a, b)],
            ['math.fmod(A, B)', a % b],
          ]),
    ].flatMap(([source, exact]) => {
      const expected = `${fits(exact) ? 'integer' : 'float'} ${BigInt(Number(exact))}`
      return ['', 'id'].map((call) => [
        `show(${source.replace(/[AB]/g, (name) => `${call}(${name === 'A' ? a : b})`)})`,
        Math.abs(Number(exact)) < 1e21 ? expected : `float ${Number(exact)}`,
      ])
    }),
  )
  const before =
    "local function id(n) return n end local function show(n) return ('%s %.0f'):format(math.type(n), n) end"
  await expectAll(cases, { before })
})

test('a whole number keeps every digit wherever it goes', async () => {
  const safe = whole.filter((n) => n !== MAX && n !== -MAX)
  const cases = sample(safe).flatMap(([n]) => [
    ...[
      `'' .. ${n}`,
      `('%d'):format(${n})`,
      `('%q'):format(${n})`,
      `tonumber '${n}'`,
      `tonumber('${n.toString(36)}', 36)`,
      `${n < 0n ? `-0x${hex(-n)}` : `0x${hex(n)}`}`,
      `math.floor(${n}.0)`,
      `math.tointeger(${n}.0)`,
      `math.random(${n}, ${n})`,
      `next { [${n}.0] = true }`,
      `agent.json.decode '${n}'`,
      `agent.json.encode(${n})`,
      `require('js').global:Number(${n})`,
      `string.unpack('>j', string.pack('>i8', ${n}))`,
      `load(string.dump(load 'return ${n}'))()`,
    ].map((source) => [source, String(n)]),
    [`('%x'):format(${n})`, hex(n)],
    [`math.abs(${n})`, String(n < 0n ? -n : n)],
    [`${n} < ${n + 1n} and ${n} ~= ${n - 1n}`, 'true'],
  ])
  await expectAll(cases)
})

test('the edges of the range', async () => {
  const before = `local max, min = math.maxinteger, math.mininteger
    local function loop(from, to, step)
      local seen = {}
      for i = from, to, step do seen[#seen + 1] = i end
      return table.concat(seen, ' ')
    end`
  await expectAll(
    [
      ['3 * 1024 * 1024 * 1024', '3221225472'],
      ['os.time() * 1000 > 1e12', 'true'],
      ['max', `${MAX}`],
      ['min', `${-MAX}`],
      ['max + 1', '9.007199254741e+15'],
      ['9007199254740993', '9.007199254741e+15'],
      ["agent.json.decode '9007199254740993'", '9.007199254741e+15'],
      ["('%d'):format(2^53)", `${MAX}`],
      ['math.tointeger(2^54)', 'nil'],
      ['loop(max - 1, max, 1)', `${MAX - 1n} ${MAX}`],
      ['loop(max, max - 1, -1)', `${MAX} ${MAX - 1n}`],
      ['loop(min, max, max)', `${-MAX} 0 ${MAX}`],
      ['loop(max, math.huge, 1)', `${MAX}`],
      ['loop(2, 1, 1)', ''],
      ['1 / (0 * -1)', 'Infinity'],
      ["('%08X|%.4x|%-4o|%u'):format(0xbeef, 10, 8, 1 << 40)", '0000BEEF|000a|10  |1099511627776'],
      ["string.unpack('<I4', '\\255\\255\\255\\255')", '4294967295'],
      ["string.pack('I4', 1 << 32)", expect.stringContaining('unsigned overflow')],
      ["string.unpack('>i8', '\\127' .. ('\\0'):rep(7))", expect.stringContaining('does not fit')],
      ['1 & 0xffffffffffffffff', expect.stringContaining('no integer representation')],
      ['table.unpack({}, 1, 1 << 40)', expect.stringContaining('too many results')],
      ["('x'):rep(1 << 40)", expect.stringContaining('too large')],
      ["('abc'):sub(-(1 << 40), 1 << 40)", 'abc'],
    ],
    { before },
  )
})

const HASHES = `
  local function crc32(text)
    local crc = ~0 & 0xffffffff
    for i = 1, #text do
      crc = crc ~ text:byte(i)
      for _ = 1, 8 do crc = (crc >> 1) ~ (0xedb88320 & -(crc & 1)) end
    end
    return ('%08x'):format(~crc & 0xffffffff)
  end

  -- The product passes through an upvalue, a table and a call before it is masked.
  local function fnv1a(text)
    local hash = 0x811c9dc5
    local function mix(byte) hash = (hash ~ byte) * 16777619 return { hash } end
    for i = 1, #text do hash = table.unpack(mix(text:byte(i))) & 0xffffffff end
    return hash
  end

  local function rotate(x, by) return ((x << by) | (x >> (32 - by))) & 0xffffffff end
  local function padded(text, order) return text .. '\\128' .. ('\\0'):rep(-(#text + 9) % 64) .. string.pack(order .. 'I8', #text * 8) end

  local function sha1(text)
    local h, data = { 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0 }, padded(text, '>')
    for at = 1, #data, 64 do
      local w = { string.unpack('>' .. ('I4'):rep(16), data, at) }
      local a, b, c, d, e = table.unpack(h)
      for i = 1, 80 do
        if i > 16 then w[i] = rotate(w[i - 3] ~ w[i - 8] ~ w[i - 14] ~ w[i - 16], 1) end
        local f = i <= 20 and (b & c | ~b & d) + 0x5a827999 or i <= 40 and (b ~ c ~ d) + 0x6ed9eba1
          or i <= 60 and (b & c | b & d | c & d) + 0x8f1bbcdc or (b ~ c ~ d) + 0xca62c1d6
        a, b, c, d, e = (rotate(a, 5) + f + e + w[i]) & 0xffffffff, a, rotate(b, 30), c, d
      end
      for i, word in ipairs { a, b, c, d, e } do h[i] = (h[i] + word) & 0xffffffff end
    end
    return ('%08x'):rep(5):format(table.unpack(h))
  end

  local function md5(text)
    local h, data = { 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476 }, padded(text, '<')
    local shifts = { 7, 12, 17, 22, 5, 9, 14, 20, 4, 11, 16, 23, 6, 10, 15, 21 }
    for at = 1, #data, 64 do
      local w = { string.unpack('<' .. ('i4'):rep(16), data, at) }
      local a, b, c, d = table.unpack(h)
      for i = 0, 63 do
        local round = i // 16 + 1
        local f = ({ b & c | ~b & d, d & b | ~d & c, b ~ c ~ d, c ~ (b | ~d) })[round]
        local word = w[({ i, 5 * i + 1, 3 * i + 5, 7 * i })[round] % 16 + 1]
        local sum = (a + f + word + math.floor(math.abs(math.sin(i + 1)) * 2^32)) % 2^32
        a, b, c, d = d, b + rotate(sum, shifts[round * 4 - 3 + i % 4]), b, c
      end
      for i, word in ipairs { a, b, c, d } do h[i] = (h[i] + word) & 0xffffffff end
    end
    return (string.pack('<I4I4I4I4', table.unpack(h)):gsub('.', function(c) return ('%02x'):format(c:byte()) end))
  end`

test('hashes written for Lua 5.3 give the right digests', async () => {
  const fnv1a = (text) => Buffer.from(text).reduce((hash, byte) => Math.imul(hash ^ byte, 16777619) >>> 0, 0x811c9dc5)
  const cases = ['', 'abc', 'grüße '.repeat(30)].flatMap((text) => [
    [`crc32 '${text}'`, crc32(text).toString(16).padStart(8, '0')],
    [`fnv1a '${text}'`, String(fnv1a(text))],
    ...['sha1', 'md5'].map((name) => [`${name} '${text}'`, createHash(name).update(text).digest('hex')]),
  ])
  await expectAll(cases, { before: HASHES })
})

test('a plugin’s large constants come back from the bytecode cache', async () => {
  const box = await sandbox()
  box.write({ '~/ids/plugin/ids.lua': 'id = 3456789012345' })
  box.config("agent.add_plugins { '~/ids' }")
  for (const _ of ['compiled', 'cached']) expect((await box.ask('/lua id')).stdout).toBe('3456789012345\n')
  expect(box.exists('~/.local/share/rille/plugin-bytecode.json')).toBe(true)
})

test('os.date and os.time in Tokyo', () =>
  expectAll(
    [
      ["os.date('!%H:%M', 0)", '00:00'],
      ["os.date('%H:%M %z', 0)", '09:00 +0900'],
      ["os.date('!%c|%j|%z|%Z|%t', 86399)", 'Thu Jan  1 23:59:59 1970|001|+0000|GMT|\t'],
      ["os.date('!%F %G %g %V %U %W', 1609459200)", '2021-01-01 2020 20 53 00 00'],
      ["os.date('!*t', 1609459199).yday", '366'],
      ['os.time { year = 2040, month = 1, day = 1, hour = 9 }', '2208988800'],
      ["os.date('%F', 2208988800)", '2040-01-01'],
      ["os.date('%F', 1 << 50)", expect.stringContaining('cannot be represented')],
    ],
    { env: { TZ: 'Asia/Tokyo' } },
  ))

test('os.date in summer time', () =>
  expectAll(
    [
      ["os.date('%j %R', 1719786600)", '183 00:30'],
      ["os.date('*t', 1719786600).isdst", 'true'],
      ["os.date('*t', 0).isdst", 'false'],
    ],
    { env: { TZ: 'Europe/Berlin' } },
  ))
