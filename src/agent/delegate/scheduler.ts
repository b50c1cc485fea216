import { whenAborted } from '../../core/async.ts'

/** What a sub-agent does to the files of a directory. One in a worktree of its own only reads its parent's. */
interface Claim {
  dir: string
  writes: boolean
}

interface Place extends Claim {
  limit: number
  start?(): void
}

const clash = (a: Claim, b: Claim): boolean => a.dir === b.dir && (a.writes || b.writes)

/** Decides when each of one agent's sub-agents runs: side by side up to a limit, and in order where one writes. */
export class Scheduler {
  /** In the order they came. Those that are running have no `start`. */
  private readonly places = new Set<Place>()

  /** @param onWait called if it cannot start at once */
  async run<T>(
    claim: Claim,
    limit: number,
    signal: AbortSignal,
    onWait: () => void,
    work: () => Promise<T>,
  ): Promise<T> {
    const place: Place = { ...claim, limit }
    let stopListening = (): void => {}
    try {
      await new Promise<void>((resolve, reject) => {
        stopListening = whenAborted(signal, () => reject(signal.reason))
        place.start = resolve
        this.places.add(place)
        this.startSome()
        if (this.isWaiting(place)) onWait()
      })
      return await work()
    } finally {
      stopListening()
      this.places.delete(place)
      this.startSome()
    }
  }

  private isWaiting({ start }: Place): boolean {
    return start !== undefined
  }

  private startSome(): void {
    const all = [...this.places]
    let running = all.filter((place) => !this.isWaiting(place)).length
    for (const [index, place] of all.entries()) {
      if (!place.start || running >= place.limit || all.slice(0, index).some((earlier) => clash(earlier, place)))
        continue
      place.start()
      place.start = undefined
      running++
    }
  }
}
