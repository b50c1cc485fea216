/** What `git cat-file --batch` printed, by object. One that git does not have is left out. */
export function parseBatch(output: Buffer): Map<string, Buffer> {
  const contents = new Map<string, Buffer>()
  for (let at = 0; at < output.length; ) {
    const start = output.indexOf('\n', at) + 1 || output.length
    const [object = '', , size] = output.toString('latin1', at, start).split(' ')
    if (size) contents.set(object, output.subarray(start, start + Number(size)))
    at = size ? start + Number(size) + 1 : start
  }
  return contents
}
