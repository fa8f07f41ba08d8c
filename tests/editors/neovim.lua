-- What a person does in Neovim, after the set-up from the manual. Prints what they saw, as JSON.
local seen = {}

local function wait_for(what, condition)
  assert(vim.wait(120000, condition, 20), "waited in vain for " .. what)
end

local function text()
  return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, false), "\n")
end

local function open(path, line, column)
  vim.cmd.edit(path)
  vim.api.nvim_win_set_cursor(0, { line, column })
  wait_for("the server", function() return #vim.lsp.get_clients({ bufnr = 0, name = "needle" }) > 0 end)
end

--- Opens the menu of code actions and picks the one that starts with `title`. Returns whether there was one.
local function choose(title)
  local found
  vim.ui.select = function(items, options, on_choice)
    local item = vim.iter(items):find(function(each) return vim.startswith(options.format_item(each), title) end)
    found = item ~= nil
    on_choice(item)
  end
  vim.lsp.buf.code_action()
  wait_for("the code actions", function() return found ~= nil end)
  return found
end

local function follow(title)
  local before = vim.api.nvim_get_current_buf()
  assert(choose(title), "no code action " .. title)
  wait_for(title, function() return vim.api.nvim_get_current_buf() ~= before end)
end

open("tests/test_cart.py", 5, 12)
follow("Locate implementation")
seen.located = { vim.fn.expand("%:."), vim.fn.line(".") }

open("shop/cart.py", 4, 5)
follow("Find focused tests")
seen.tests = text()

open("shop/cart.py", 1, 0)
seen.applies_unseen = choose("Apply")
follow("Preview verified change")
seen.preview = text()
seen.disk_after_preview = vim.fn.readfile("shop/rates.py")[1]

open("shop/cart.py", 1, 0)
local before = text()
assert(choose("Apply verified change"), "no code action to apply")
wait_for("the buffer to be reloaded", function() return text() ~= before end)
seen.applied = text()

io.stdout:write(vim.json.encode(seen))
