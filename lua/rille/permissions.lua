-- Read-only commands. The host runs them only as plain words that stay inside the checkout, and confined if it can.
agent.add_permissions {
  allow = {
    'bash:git status *', 'bash:git diff *', 'bash:git log *', 'bash:git show *', 'bash:git blame *',
    'bash:git branch', 'bash:git branch --show-current', 'bash:git rev-parse *', 'bash:git ls-files *',
    'bash:git branch -a', 'bash:git branch -r', 'bash:git branch -vv',
    'bash:cat *', 'bash:ls *', 'bash:pwd', 'bash:head *', 'bash:tail *', 'bash:wc *',
  },
}
