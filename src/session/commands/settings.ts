import type { LiveConfig } from '../../config/live-config.ts'
import { MODES } from '../../core/enums.ts'
import { UsageError } from '../../core/errors.ts'
import { columns } from '../../core/text.ts'
import { resolveModel } from '../../models/resolve.ts'
import { type Options, REASONING_LEVELS } from '../../settings/settings.ts'
import type { Invocation } from './command.ts'

interface Setting {
  name: keyof Options | 'model'
  label: string
  /** Absent for free text. */
  values?: readonly string[]
}

const TOGGLE = ['on', 'off']

const SETTINGS: Setting[] = [
  { name: 'shell_commands', label: 'Shell commands', values: TOGGLE },
  { name: 'mode', label: 'Mode', values: MODES },
  { name: 'model', label: 'Model' },
  { name: 'reasoning', label: 'Reasoning', values: REASONING_LEVELS },
  { name: 'auto_compact', label: 'Compact automatically', values: TOGGLE },
  { name: 'checkpoints', label: 'Checkpoints for /undo', values: TOGGLE },
  { name: 'auto_reload', label: 'Reload on save', values: TOGGLE },
  { name: 'other_tools_dirs', label: 'Read .claude and .agents', values: TOGGLE },
  { name: 'mouse', label: 'Mouse', values: TOGGLE },
  { name: 'notifications', label: 'Notifications', values: TOGGLE },
  { name: 'terminal_title', label: 'State in the title', values: TOGGLE },
  { name: 'companion', label: 'Share with the Companion', values: TOGGLE },
]

function valueIn(
  { model, options }: { model?: string; options: Partial<Options> },
  { name }: Setting,
): string | undefined {
  const value = name === 'model' ? model : options[name]
  return typeof value === 'boolean' ? (value ? 'on' : 'off') : value?.toString()
}

function describe(config: LiveConfig, setting: Setting): string {
  const configured = valueIn(config.current.draft, setting)
  return `${valueIn(config.settings, setting) ?? 'none'}${configured ? `  (config.lua overrides this: ${configured})` : ''}`
}

function remember({ config, events }: Invocation, setting: Setting, value: string): void {
  const { name, label, values } = setting
  if (values && !values.includes(value)) throw new UsageError(`${name} takes one of: ${values.join(', ')}`)
  const model = name === 'model' ? resolveModel(value, config.settings.providers).ref : undefined
  const options = model ? {} : { [name]: values === TOGGLE ? value === 'on' : value }
  config.preferences.save((saved) => {
    saved.model = model ?? saved.model
    Object.assign(saved.options, options)
  })
  const configured = valueIn(config.current.draft, setting)
  if (configured && configured !== value) {
    events.notify(
      'warning',
      `Saved, but config.lua overrides it: ${label} stays ${configured} until you remove that line.`,
    )
    return
  }
  config.choose({ model, options })
  void config.watch()
  events.notify('info', `${label}: ${value}`)
}

export async function settings(invocation: Invocation): Promise<void> {
  const { config, events, questions, text } = invocation
  const { signal } = invocation.scope
  if (text) {
    const [name, value = ''] = text.split(/\s+/)
    const setting = SETTINGS.find((candidate) => candidate.name === name)
    if (!setting)
      throw new UsageError(
        `Usage: /settings NAME VALUE, where NAME is one of: ${SETTINGS.map(({ name }) => name).join(', ')}`,
      )
    return remember(invocation, setting, value)
  }
  if (!questions.attended)
    return events.report(
      'Settings',
      columns(SETTINGS.map((setting) => [setting.label, setting.name, describe(config, setting)])),
    )

  for (let initial: string | undefined; ; ) {
    const options = SETTINGS.map((setting) => ({
      value: setting.name,
      label: setting.label,
      hint: describe(config, setting),
    }))
    const picked = await questions.ask({ kind: 'select', title: 'Settings', options, initial }, signal)
    const setting = SETTINGS.find(({ name }) => name === picked.value)
    if (!setting) return
    initial = setting.name
    const now = valueIn(config.settings, setting)
    const choices = setting.values?.map((value) => ({ value, label: value }))
    const question = {
      kind: choices ? 'select' : 'input',
      title: setting.label,
      options: choices,
      initial: now,
    } as const
    const value =
      setting.values === TOGGLE ? TOGGLE.find((other) => other !== now) : (await questions.ask(question, signal)).value
    if (value) remember(invocation, setting, value.trim())
  }
}
