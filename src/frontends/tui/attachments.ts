import { SLASH } from '../../core/messages.ts'
import type { Pasted } from '../../system/clipboard.ts'
import { asMentions } from './dropped.ts'
import type { Editor } from './editor.ts'
import type { PastedImages } from './pasted-images.ts'

/** After one of these, a path is the rest of something that the user is writing. */
const JOINS_ON = /[@=`'"(~/]$/

/** Turns what is pasted into the draft's attachments. Each shows there as text, so editing and undo work on it. */
export class Attachments {
  constructor(
    private readonly editor: Editor,
    private readonly images: PastedImages,
  ) {}

  paste(text: string): void {
    const { editor } = this
    const start = editor.cursor
    const before = editor.text.slice(0, start)
    const isCommand = before.startsWith('!') || SLASH.test(before)
    // First as it came, so that one undo gives the plain path.
    editor.paste(text)
    const mentions = isCommand || JOINS_ON.test(before) ? undefined : asMentions(text)
    if (mentions) editor.replace(start, editor.cursor, (/\S$/.test(before) ? ' ' : '') + mentions)
  }

  async pasteClipboard(found?: Pasted): Promise<void> {
    if (!found?.mediaType) return found && this.paste(String(found.bytes).replace(/\r\n?/g, '\n'))
    const { readImage } = await import('../../tools/image.ts')
    const { images = [] } = await readImage(found.mediaType, found.bytes).catch((error) => {
      throw new Error(`The clipboard's image is not attached: ${error.message}.`)
    })
    for (const image of images) this.editor.paste(this.images.add(image, found.bytes.length))
  }
}
