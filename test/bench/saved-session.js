/** Saves a session of one turn, and gives its id and its log. */
export async function savedSession(box) {
  box.model.otherwise = 'A reply of an ordinary length. '.repeat(10)
  await box.ask('A question of an ordinary length. '.repeat(3))
  const [{ id }] = await box.json('sessions')
  return { id, log: box.read(box.logPath(id)) }
}
