import type { Image } from '../../client/browser.ts'

/** Providers scale a larger one down anyway, and a phone's photo would be slow to send. */
const MAX_SIDE = 2000
const SMALL_BYTES = 1_000_000
const TAKEN_AS_IS = /^image\/(png|jpeg|gif|webp)$/

export const sourceOf = ({ media_type, data }: Image): string => `data:${media_type};base64,${data}`

function scaled(bitmap: ImageBitmap): Promise<Blob> {
  const scale = Math.min(1, MAX_SIDE / Math.max(bitmap.width, bitmap.height))
  const canvas = new OffscreenCanvas(Math.ceil(bitmap.width * scale), Math.ceil(bitmap.height * scale))
  const context = canvas.getContext('2d') as OffscreenCanvasRenderingContext2D
  // JPEG has no transparency, and would make it black.
  context.fillStyle = 'white'
  context.fillRect(0, 0, canvas.width, canvas.height)
  context.drawImage(bitmap, 0, 0, canvas.width, canvas.height)
  return canvas.convertToBlob({ type: 'image/jpeg', quality: 0.85 })
}

export async function readImage(file: File): Promise<Image> {
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Error(`${file.name} is not an image that this browser can read.`)
  })
  const fits =
    TAKEN_AS_IS.test(file.type) && file.size <= SMALL_BYTES && Math.max(bitmap.width, bitmap.height) <= MAX_SIDE
  const blob = fits ? file : await scaled(bitmap)
  const reader = new FileReader()
  await new Promise((resolve) => {
    reader.onloadend = resolve
    reader.readAsDataURL(blob)
  })
  return { media_type: blob.type, data: String(reader.result).replace(/^.*?,/, '') }
}
