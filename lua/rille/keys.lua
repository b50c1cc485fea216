local keys = {
  submit = 'enter',
  queue = 'ctrl+q',
  newline = 'shift+enter alt+enter ctrl+j',
  stop = 'escape',
  interrupt = 'ctrl+c',
  delete_or_quit = 'ctrl+d',
  suspend = 'ctrl+z',
  complete = 'tab',
  up = 'up ctrl+p',
  down = 'down ctrl+n',
  search_history = 'ctrl+r',
  external_editor = 'ctrl+g',
  paste = 'ctrl+v',
  toggle_details = 'ctrl+o',
  page_up = 'pageup',
  page_down = 'pagedown',
  scroll_top = 'ctrl+home',
  scroll_bottom = 'ctrl+end',
  redraw = 'ctrl+l',
  left = 'left',
  left_or_background = 'ctrl+b',
  right = 'right ctrl+f',
  word_left = 'alt+b alt+left ctrl+left',
  word_right = 'alt+f alt+right ctrl+right',
  line_start = 'home ctrl+a',
  line_end = 'end ctrl+e',
  delete_back = 'backspace shift+backspace',
  delete_forward = 'delete',
  kill_word_back = 'alt+backspace ctrl+backspace',
  kill_word_forward = 'alt+d',
  kill_to_space = 'ctrl+w',
  kill_to_start = 'ctrl+u',
  kill_to_end = 'ctrl+k',
  yank = 'ctrl+y',
  undo = 'ctrl+_ ctrl+- ctrl+/',
  ['/limits'] = 'f2',
  ['/goal'] = 'f3',
  ['/help'] = 'f1',
}

for action, names in pairs(keys) do
  for key in names:gmatch '%S+' do agent.set_keymap(key, action) end
end

local next_mode = { edit = 'sandbox', sandbox = 'auto', auto = 'read-only', ['read-only'] = 'ask', ask = 'edit' }
agent.set_keymap('shift+tab', function()
  local wanted = next_mode[agent.get_options().mode]
  agent.set_options { mode = wanted }
  -- Where the sandbox does not work, that mode cannot be had.
  if agent.get_options().mode ~= wanted then agent.set_options { mode = next_mode[wanted] } end
end, { description = 'Switch to the next mode' })
