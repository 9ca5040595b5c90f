-- What an author does in test_editors.py. It prints what the editor then holds, as JSON.
local function until_true(what, condition)
  assert(vim.wait(30000, condition, 20), "no " .. what)
end

local function press(keys)
  vim.api.nvim_feedkeys(vim.api.nvim_replace_termcodes(keys, true, false, true), "tx", false)
end

local function session()
  local seen = {}
  vim.cmd("edit scenery/logic.ctr")
  press("Goevent żaba logvalues 0 łąka_mem|żuk endevent<Esc>")
  until_true("diagnostic", function() return #vim.diagnostic.get(0) > 0 end)
  local found = vim.diagnostic.get(0)[1]
  seen.diagnostic = { found.code, vim.fn.getline(found.lnum + 1):sub(found.col + 1, found.end_col) }

  press("0f|cf <Space><Esc>")
  until_true("clean file", function() return #vim.diagnostic.get(0) == 0 end)

  vim.fn.search("łąka end", "w")
  vim.lsp.buf.rename("źródło")
  until_true("rename", function() return vim.fn.getline(1):find("źródło") end)
  vim.cmd("write")

  vim.fn.search("signal.inc", "w")
  press("gd")
  until_true("jump", function() return vim.fn.expand("%:t") ~= "logic.ctr" end)
  seen.definition = vim.fn.expand("%:t")
  return seen
end

local works, result = pcall(session)
io.stdout:write(vim.fn.json_encode(works and result or { failure = result }))
vim.cmd("qall!")
