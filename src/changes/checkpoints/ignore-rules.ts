import ignore, { type Ignore } from 'ignore'
import { readText, stampOf, statOf } from '../../system/files.ts'

const parse = (text: string): Ignore => ignore({ ignorecase: false, allowRelativePaths: true }).add(text)

const parsed = new Map<string, { stamp: string; patterns: Ignore }>()

/** The `.gitignore` rules in force in a folder. */
export class IgnoreRules {
  /**
   * @param base the folder that the patterns are relative to
   * @param stamp changes with any of the files that the rules are from
   */
  private constructor(
    private readonly base: string,
    private readonly patterns: Ignore,
    private readonly outer?: IgnoreRules,
    readonly stamp = '',
  ) {}

  /** What holds in any folder, even outside git. */
  static readonly DEFAULT = new IgnoreRules('', parse('node_modules'))

  /** These and the rules of a file. If that cannot be read, more is watched, which does no harm. */
  with(file: string, base: string): IgnoreRules {
    const stats = statOf(file)
    if (!stats) return this
    try {
      const known = parsed.get(file)
      const patterns = known?.stamp === stampOf(stats) ? known.patterns : parse(readText(file, stats))
      parsed.set(file, { stamp: stampOf(stats), patterns })
      return new IgnoreRules(base, patterns, this, `${this.stamp} ${stampOf(stats)}`)
    } catch {
      return this
    }
  }

  /** @param path absolute, and with a slash at the end for a folder */
  ignores(path: string): boolean {
    const { ignored, unignored } = this.patterns.test(path.slice(this.base.length + 1))
    return ignored || (!unignored && (this.outer?.ignores(path) ?? false))
  }
}
