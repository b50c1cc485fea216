import { type Context, discover, discoverTemplates } from '../context/discover.ts'
import type { Template } from '../context/templates.ts'
import type { Scope } from '../core/types.ts'
import type { Events } from '../events/events.ts'
import { importerFor } from '../imports/context.ts'
import type { Imports } from '../imports/imports.ts'
import { type Checkout, inspectCheckout } from '../project/checkout.ts'
import { type Project, projectOf } from '../project/identity.ts'
import type { Settings } from '../settings/settings.ts'
import { type Location, locationOf } from '../store/records.ts'

interface Needs {
  cwd: string
  events: Events
  settings(): Settings
  isTrusted(): boolean
  imports: Imports
}

/** Where a session works: its checkout, its project, and the context that is found there. */
export class Workspace {
  /** Each as of the last time it was looked at. */
  context?: Context
  knownCheckout?: Checkout
  private latestCheckout: Promise<Checkout>

  constructor(private readonly needs: Needs) {
    this.latestCheckout = inspectCheckout(needs.cwd)
  }

  async checkout(): Promise<Checkout> {
    this.latestCheckout = this.latestCheckout.then((known) => inspectCheckout(this.needs.cwd, known))
    this.knownCheckout = await this.latestCheckout
    return this.knownCheckout
  }

  async project(): Promise<Project> {
    return projectOf(await this.checkout(), this.needs.settings().aliases)
  }

  async location(): Promise<Location> {
    return locationOf(await this.project())
  }

  /** Those of the last context. Before there is one they are found alone, which runs no Lua and warns of nothing. */
  async templates(): Promise<Template[]> {
    if (this.context) return this.context.templates
    const { needs } = this
    const settings = needs.settings()
    const importer = importerFor(settings, needs.cwd, needs.imports.items)
    return discoverTemplates(settings, await this.project(), needs.isTrusted(), importer)
  }

  /** Finds the context afresh, and shows any warning that is new. */
  async discover(scope: Scope): Promise<Context> {
    const { needs } = this
    const settings = needs.settings()
    const importer = importerFor(settings, needs.cwd, needs.imports.items)
    const context = await discover(settings, await this.project(), needs.isTrusted(), importer, scope)
    const replaced = this.context?.warnings
    this.context = context
    needs.events.warn(context.warnings, replaced)
    needs.imports.sumUp(context.imports)
    return context
  }
}
