# fish completion for mem. Written by `mem completions fish`.

# Whether the cursor is in the given command and, if a test such as `-eq 0` follows, at such an argument.
function __mem_at --argument-names wanted
    set -l commands 'mem' \
        'mem recall' \
        'mem list' \
        'mem remember' \
        'mem forget' \
        'mem retire' \
        'mem review' \
        'mem sleep' \
        'mem import' \
        'mem export' \
        'mem sync' \
        'mem view' \
        'mem share' \
        'mem sessions' \
        'mem show' \
        'mem history' \
        'mem why' \
        'mem graph' \
        'mem log' \
        'mem undo' \
        'mem trust' \
        'mem connect' \
        'mem hook' \
        'mem doctor' \
        'mem encrypt' \
        'mem decrypt' \
        'mem completions' \
        'mem acp' \
        'mem core' \
        'mem core edit' \
        'mem core path' \
        'mem core log' \
        'mem core revert' \
        'mem mcp' \
        'mem mcp serve' \
        'mem mcp add' \
        'mem mcp list' \
        'mem mcp remove' \
        'mem config' \
        'mem config get' \
        'mem config set' \
        'mem config unset'
    set -l takes_value 'mem:--print' 'mem:-p' \
        'mem:--resume' \
        'mem:--model' 'mem:-m' \
        'mem:--api-base' \
        'mem:--context-window' \
        'mem:--effort' \
        'mem:--max-steps' \
        'mem recall:-k' \
        'mem recall:--kind' \
        'mem recall:--since' \
        'mem recall:--until' \
        'mem recall:--as-of' \
        'mem recall:--file' \
        'mem recall:--mode' \
        'mem recall:--by' \
        'mem list:--kind' \
        'mem list:--status' \
        'mem list:--origin' \
        'mem list:--file' \
        'mem remember:--section' \
        'mem remember:--never-run' \
        'mem remember:--never-edit' \
        'mem remember:--kind' \
        'mem remember:--file' \
        'mem remember:--replaces' \
        'mem remember:--at' \
        'mem forget:--session' \
        'mem forget:--before' \
        'mem retire:--at' \
        'mem review:--approve' \
        'mem review:--reject' \
        'mem sleep:--budget' \
        'mem view:--out' \
        'mem sessions:-n' \
        'mem history:-n' \
        'mem why:--turn' \
        'mem graph:--as-of' \
        'mem acp:--model' 'mem acp:-m' \
        'mem mcp serve:--folder' \
        'mem mcp add:--env' 'mem mcp add:-e' \
        'mem mcp add:--header' 'mem mcp add:-H' \
        'mem config set:--model' \
        'mem config unset:--model'
    set -l command mem
    set -l position 0
    set -l next any
    for word in (commandline -opc)[2..-1]
        if test $next = value
            set next any
        else if test $next = any; and string match -q -- -- $word
            set next arguments
        else if test $next = any; and string match -qr -- '^-.' $word
            contains -- "$command:"(string sub -l 2 -- $word) $takes_value
            or set word (string replace -r -- '^-[[:alpha:]]+([[:alpha:]])$' '-$1' $word)
            contains -- "$command:$word" $takes_value; and set next value
        else if test $position -eq 0; and contains -- "$command $word" $commands
            set command "$command $word"
        else
            set position (math $position + 1)
        end
    end
    test $command = $wanted; or return 1
    not set -q argv[2]; or test $position $argv[2..3]
end

function __mem_ids
    command mem ids $argv 2>/dev/null </dev/null
end

complete -c mem -e
complete -c mem -f

complete -c mem -n "__mem_at 'mem' -eq 0" -a recall -d 'Search this repository\'s memory'
complete -c mem -n "__mem_at 'mem' -eq 0" -a list -d 'List what memory knows, here and globally, newest first'
complete -c mem -n "__mem_at 'mem' -eq 0" -a remember -d 'Save a fact'
complete -c mem -n "__mem_at 'mem' -eq 0" -a forget -d 'Erase something for good, with all that was derived from it'
complete -c mem -n "__mem_at 'mem' -eq 0" -a retire -d 'End a fact that no longer holds, and keep its history'
complete -c mem -n "__mem_at 'mem' -eq 0" -a review -d 'Approve or reject the proposals that wait for you'
complete -c mem -n "__mem_at 'mem' -eq 0" -a sleep -d 'Learn facts, corrections and procedures from the sessions that are new since the last run'
complete -c mem -n "__mem_at 'mem' -eq 0" -a import -d 'Bring in other assistants\' history, documents, commits or an export'
complete -c mem -n "__mem_at 'mem' -eq 0" -a export -d 'Print all of memory as JSON Lines, which `mem import` reads back'
complete -c mem -n "__mem_at 'mem' -eq 0" -a sync -d 'Exchange memory with your other machines, encrypted'
complete -c mem -n "__mem_at 'mem' -eq 0" -a view -d 'Browse memory as one self-contained page'
complete -c mem -n "__mem_at 'mem' -eq 0" -a share -d 'Publish a fact to the team'
complete -c mem -n "__mem_at 'mem' -eq 0" -a sessions -d 'List sessions, newest first'
complete -c mem -n "__mem_at 'mem' -eq 0" -a show -d 'Show a memory with its sources and history, or a session'
complete -c mem -n "__mem_at 'mem' -eq 0" -a history -d 'List the commits, sessions and facts about some code, newest first'
complete -c mem -n "__mem_at 'mem' -eq 0" -a why -d 'Show what an answer was given: core as it was, memories and tool results'
complete -c mem -n "__mem_at 'mem' -eq 0" -a graph -d 'List an entity\'s relations'
complete -c mem -n "__mem_at 'mem' -eq 0" -a log -d 'List memory writes, approvals and erasures, newest first'
complete -c mem -n "__mem_at 'mem' -eq 0" -a undo -d 'Put back the files that the last turn changed'
complete -c mem -n "__mem_at 'mem' -eq 0" -a trust -d 'Show this repository\'s hooks and MCP servers, and trust them until they change'
complete -c mem -n "__mem_at 'mem' -eq 0" -a connect -d 'Make this the memory of Claude Code, Codex or Gemini CLI'
complete -c mem -n "__mem_at 'mem' -eq 0" -a hook -d 'Answer a hook of claude, codex or gemini'
complete -c mem -n "__mem_at 'mem' -eq 0" -a doctor -d 'Check the set-up and the store'
complete -c mem -n "__mem_at 'mem' -eq 0" -a encrypt -d 'Encrypt all memory, with MEM_KEY or a key in the OS keyring'
complete -c mem -n "__mem_at 'mem' -eq 0" -a decrypt -d 'Turn encrypted memory back into plain files'
complete -c mem -n "__mem_at 'mem' -eq 0" -a completions -d 'Print the completion script for bash, zsh or fish'
complete -c mem -n "__mem_at 'mem' -eq 0" -a acp -d 'Be an editor\'s assistant, over the Agent Client Protocol'
complete -c mem -n "__mem_at 'mem' -eq 0" -a core -d 'Print core memory: the few things that are in every request'
complete -c mem -n "__mem_at 'mem' -eq 0" -a mcp -d 'Serve this memory to other agents, and give mem\'s agent the tools of other servers'
complete -c mem -n "__mem_at 'mem' -eq 0" -a config -d 'Show the settings, and where each comes from'
complete -c mem -n "__mem_at 'mem'" -l print -s p -x -d 'Run one turn and exit'
complete -c mem -n "__mem_at 'mem'" -l continue -s c -d 'Continue this worktree\'s last session'
complete -c mem -n "__mem_at 'mem'" -l resume -x -k -a '(__mem_ids sessions)' -d 'Continue this session'
complete -c mem -n "__mem_at 'mem'" -l model -s m -x -d 'Any litellm model name'
complete -c mem -n "__mem_at 'mem'" -l api-base -x -d 'An OpenAI-compatible endpoint'
complete -c mem -n "__mem_at 'mem'" -l context-window -x -d 'For a model that litellm doesn\'t know'
complete -c mem -n "__mem_at 'mem'" -l effort -x -d 'How hard the model thinks, such as low, medium or high'
complete -c mem -n "__mem_at 'mem'" -l yes -s y -d 'Allow edits, commands, web pages and all other tools without asking'
complete -c mem -n "__mem_at 'mem'" -l accept-edits -d 'Allow edits inside the repository'
complete -c mem -n "__mem_at 'mem'" -l read-only -d 'Allow neither edits nor commands'
complete -c mem -n "__mem_at 'mem'" -l plan -d 'Read and plan; change nothing until you accept the plan'
complete -c mem -n "__mem_at 'mem'" -l no-sandbox -l sandbox -d 'Edit and run commands unasked, with no network and no writes outside the work tree'
complete -c mem -n "__mem_at 'mem'" -l incognito -d 'Read memory, and store nothing'
complete -c mem -n "__mem_at 'mem'" -l max-steps -x -d 'End a turn after this many replies'
complete -c mem -n "__mem_at 'mem'" -l json -d 'Print one line of JSON'
complete -c mem -n "__mem_at 'mem'" -l events -d 'With -p: print a line of JSON for each event'
complete -c mem -n "__mem_at 'mem'" -l version -d 'Print the version'
complete -c mem -n "__mem_at 'mem'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem recall'" -s k -x -d 'How many hits'
complete -c mem -n "__mem_at 'mem recall'" -l kind -x -a 'message fact procedure summary commit document' -d 'Only this kind'
complete -c mem -n "__mem_at 'mem recall'" -l since -x -d 'From this day on'
complete -c mem -n "__mem_at 'mem recall'" -l until -x -d 'Up to and including this day'
complete -c mem -n "__mem_at 'mem recall'" -l as-of -x -d 'Only what held at the end of that day'
complete -c mem -n "__mem_at 'mem recall'" -l file -r -F -d 'Only what is about this file or folder'
complete -c mem -n "__mem_at 'mem recall'" -l all-repos -d 'Every repository\'s memory, not just this one\'s'
complete -c mem -n "__mem_at 'mem recall'" -l mode -x -a 'hybrid keyword vector graph' -d 'How to search'
complete -c mem -n "__mem_at 'mem recall'" -l by -x -a 'message session' -d 'With session: each session\'s best hit'
complete -c mem -n "__mem_at 'mem recall'" -l auto -d 'Just what a turn would be shown unasked'
complete -c mem -n "__mem_at 'mem recall'" -l answer -d 'Have the model answer from the hits, citing them'
complete -c mem -n "__mem_at 'mem recall'" -l json -d 'Print one line of JSON'
complete -c mem -n "__mem_at 'mem recall'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem list'" -l kind -x -a 'fact procedure summary commit document' -d 'By default, facts and procedures'
complete -c mem -n "__mem_at 'mem list'" -l status -x -a 'current stale superseded pending' -d 'By default, those that hold: current and stale'
complete -c mem -n "__mem_at 'mem list'" -l origin -x -a 'user observed inferred' -d 'Only those of this origin'
complete -c mem -n "__mem_at 'mem list'" -l file -r -F -d 'Only those about this file or folder'
complete -c mem -n "__mem_at 'mem list'" -l all-repos -d 'Every repository\'s memory, not just this one\'s'
complete -c mem -n "__mem_at 'mem list'" -l json -d 'Print one line of JSON'
complete -c mem -n "__mem_at 'mem list'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem remember'" -l core -d 'Put it in core, which is in every request'
complete -c mem -n "__mem_at 'mem remember'" -l section -x -d 'With --core: the heading to put it under'
complete -c mem -n "__mem_at 'mem remember'" -l never-run -x -d 'With --core: stop the agent\'s commands that match'
complete -c mem -n "__mem_at 'mem remember'" -l never-edit -x -d 'With --core: stop the agent\'s edits of files that match'
complete -c mem -n "__mem_at 'mem remember'" -l global -d 'The memory that all your repositories share'
complete -c mem -n "__mem_at 'mem remember'" -l kind -x -a 'fact procedure' -d 'By default a fact'
complete -c mem -n "__mem_at 'mem remember'" -l file -r -F -d 'Code to check it against when it is used'
complete -c mem -n "__mem_at 'mem remember'" -l replaces -x -k -a '(__mem_ids facts)' -d 'The fact that this corrects'
complete -c mem -n "__mem_at 'mem remember'" -l at -x -d 'Since when it holds, if not now'
complete -c mem -n "__mem_at 'mem remember'" -l json -d 'Print one line of JSON'
complete -c mem -n "__mem_at 'mem remember'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem forget'" -l substring -d 'Match the phrase inside longer words too'
complete -c mem -n "__mem_at 'mem forget'" -l session -x -k -a '(__mem_ids sessions)' -d 'Erase a whole session'
complete -c mem -n "__mem_at 'mem forget'" -l before -x -d 'Erase all from before this day'
complete -c mem -n "__mem_at 'mem forget'" -l keep-facts -d 'With --session or --before: keep facts and procedures'
complete -c mem -n "__mem_at 'mem forget'" -l all -d 'Erase all of this repository\'s memory'
complete -c mem -n "__mem_at 'mem forget'" -l all-repos -d 'Every repository\'s memory, not just this one\'s'
complete -c mem -n "__mem_at 'mem forget'" -l local -d 'Erase on this machine alone, and stop syncing that store'
complete -c mem -n "__mem_at 'mem forget'" -l dry-run -d 'Only show what would go'
complete -c mem -n "__mem_at 'mem forget'" -l full -d 'Preview every line, not only a screenful'
complete -c mem -n "__mem_at 'mem forget'" -l yes -s y -d 'Don\'t ask'
complete -c mem -n "__mem_at 'mem forget'" -l force -d 'With --yes: go ahead even with over 50 matches'
complete -c mem -n "__mem_at 'mem forget'" -l json -d 'Print one line of JSON'
complete -c mem -n "__mem_at 'mem forget'" -l help -s h -d 'Show this message and exit'
complete -c mem -n "__mem_at 'mem forget' -ge 0" -k -a '(__mem_ids all)'

complete -c mem -n "__mem_at 'mem retire'" -l at -x -d 'When it ended, if not now'
complete -c mem -n "__mem_at 'mem retire'" -l json -d 'Print one line of JSON'
complete -c mem -n "__mem_at 'mem retire'" -l help -s h -d 'Show this message and exit'
complete -c mem -n "__mem_at 'mem retire' -eq 0" -k -a '(__mem_ids facts)'

complete -c mem -n "__mem_at 'mem review'" -l approve -x -k -a '(__mem_ids pending)' -d 'Carry this write out'
complete -c mem -n "__mem_at 'mem review'" -l reject -x -k -a '(__mem_ids pending)' -d 'Drop this write'
complete -c mem -n "__mem_at 'mem review'" -l json -d 'Print one line of JSON'
complete -c mem -n "__mem_at 'mem review'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem sleep'" -l dry-run -d 'Only estimate the cost'
complete -c mem -n "__mem_at 'mem sleep'" -l budget -x -d 'Stop before spending more than about this'
complete -c mem -n "__mem_at 'mem sleep'" -l json -d 'Print one line of JSON'
complete -c mem -n "__mem_at 'mem sleep'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem import'" -l git -d 'This repository\'s commits'
complete -c mem -n "__mem_at 'mem import'" -l trust -d 'Take an export as your own, even though git tracks it'
complete -c mem -n "__mem_at 'mem import'" -l include-forgotten -d 'Take in what was forgotten here, too'
complete -c mem -n "__mem_at 'mem import'" -l yes -s y -d 'Don\'t ask'
complete -c mem -n "__mem_at 'mem import'" -l json -d 'Print one line of JSON'
complete -c mem -n "__mem_at 'mem import'" -l help -s h -d 'Show this message and exit'
complete -c mem -n "__mem_at 'mem import' -ge 0" -F

complete -c mem -n "__mem_at 'mem export'" -l no-global -d 'Leave out the memory that all repositories share'
complete -c mem -n "__mem_at 'mem export'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem sync'" -l all-repos -d 'Every repository\'s memory, not just this one\'s'
complete -c mem -n "__mem_at 'mem sync'" -l yes -s y -d 'If another machine erased a whole store or many sessions, do so here too'
complete -c mem -n "__mem_at 'mem sync'" -l keep -d 'If another machine erased a whole store or many sessions, keep them and send them back'
complete -c mem -n "__mem_at 'mem sync'" -l resume -d 'Sync again after `forget --local`'
complete -c mem -n "__mem_at 'mem sync'" -l full -d 'Read the whole sync folder or database, and send everything again'
complete -c mem -n "__mem_at 'mem sync'" -l json -d 'Print one line of JSON'
complete -c mem -n "__mem_at 'mem sync'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem view'" -l out -r -F -d 'Write the page to this file, and open nothing'
complete -c mem -n "__mem_at 'mem view'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem share'" -l withdraw -d 'Delete the team\'s copy, and keep your own'
complete -c mem -n "__mem_at 'mem share'" -l json -d 'Print one line of JSON'
complete -c mem -n "__mem_at 'mem share'" -l help -s h -d 'Show this message and exit'
complete -c mem -n "__mem_at 'mem share' -eq 0" -k -a '(__mem_ids facts)'

complete -c mem -n "__mem_at 'mem sessions'" -s n -x -d 'Only the newest N'
complete -c mem -n "__mem_at 'mem sessions'" -l json -d 'Print one line of JSON'
complete -c mem -n "__mem_at 'mem sessions'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem show'" -l json -d 'Print one line of JSON'
complete -c mem -n "__mem_at 'mem show'" -l help -s h -d 'Show this message and exit'
complete -c mem -n "__mem_at 'mem show' -eq 0" -k -a '(__mem_ids all)'

complete -c mem -n "__mem_at 'mem history'" -s n -x -d 'Only the newest N'
complete -c mem -n "__mem_at 'mem history'" -l json -d 'Print one line of JSON'
complete -c mem -n "__mem_at 'mem history'" -l help -s h -d 'Show this message and exit'
complete -c mem -n "__mem_at 'mem history' -eq 0" -F

complete -c mem -n "__mem_at 'mem why'" -l turn -x -d 'Counted from 1; by default the last'
complete -c mem -n "__mem_at 'mem why'" -l json -d 'Print one line of JSON'
complete -c mem -n "__mem_at 'mem why'" -l help -s h -d 'Show this message and exit'
complete -c mem -n "__mem_at 'mem why' -eq 0" -k -a '(__mem_ids sessions)'

complete -c mem -n "__mem_at 'mem graph'" -l as-of -x -d 'Only what held at the end of that day'
complete -c mem -n "__mem_at 'mem graph'" -l history -d 'Also the relations that have ended'
complete -c mem -n "__mem_at 'mem graph'" -l json -d 'Print one line of JSON'
complete -c mem -n "__mem_at 'mem graph'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem log'" -l json -d 'Print one line of JSON'
complete -c mem -n "__mem_at 'mem log'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem undo'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem trust'" -l yes -s y -d 'Don\'t ask'
complete -c mem -n "__mem_at 'mem trust'" -l remove -d 'Stop trusting them'
complete -c mem -n "__mem_at 'mem trust'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem connect'" -l remove -d 'Take mem out of its settings again'
complete -c mem -n "__mem_at 'mem connect'" -l yes -s y -d 'Don\'t ask'
complete -c mem -n "__mem_at 'mem connect'" -l help -s h -d 'Show this message and exit'
complete -c mem -n "__mem_at 'mem connect' -eq 0" -a 'claude codex gemini'

complete -c mem -n "__mem_at 'mem hook'" -l no-quiet -l quiet
complete -c mem -n "__mem_at 'mem hook'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem doctor'" -l repair -d 'Salvage a damaged database, rebuild the indexes, and make the folders private'
complete -c mem -n "__mem_at 'mem doctor'" -l online -d 'Also try a tiny tool call with the model'
complete -c mem -n "__mem_at 'mem doctor'" -l json -d 'Print one line of JSON'
complete -c mem -n "__mem_at 'mem doctor'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem encrypt'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem decrypt'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem completions'" -l help -s h -d 'Show this message and exit'
complete -c mem -n "__mem_at 'mem completions' -eq 0" -a 'bash zsh fish'

complete -c mem -n "__mem_at 'mem acp'" -l model -s m -x -d 'Any litellm model name'
complete -c mem -n "__mem_at 'mem acp'" -l yes -s y -d 'Start each session with edits and commands allowed'
complete -c mem -n "__mem_at 'mem acp'" -l read-only -d 'Allow neither edits nor commands'
complete -c mem -n "__mem_at 'mem acp'" -l no-sandbox -l sandbox -d 'Edit and run commands unasked, with no network and no writes outside the work tree'
complete -c mem -n "__mem_at 'mem acp'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem core' -eq 0" -a edit -d 'Open core in your editor'
complete -c mem -n "__mem_at 'mem core' -eq 0" -a path -d 'Print where the core file is'
complete -c mem -n "__mem_at 'mem core' -eq 0" -a log -d 'List core\'s revisions, newest first, with what each changed'
complete -c mem -n "__mem_at 'mem core' -eq 0" -a revert -d 'Bring back an earlier revision of core'
complete -c mem -n "__mem_at 'mem core'" -l global -d 'The memory that all your repositories share'
complete -c mem -n "__mem_at 'mem core'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem core edit'" -l global -d 'The memory that all your repositories share'
complete -c mem -n "__mem_at 'mem core edit'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem core path'" -l global -d 'The memory that all your repositories share'
complete -c mem -n "__mem_at 'mem core path'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem core log'" -l global -d 'The memory that all your repositories share'
complete -c mem -n "__mem_at 'mem core log'" -l json -d 'Print one line of JSON'
complete -c mem -n "__mem_at 'mem core log'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem core revert'" -l global -d 'The memory that all your repositories share'
complete -c mem -n "__mem_at 'mem core revert'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem mcp' -eq 0" -a serve -d 'Serve this repository\'s memory over MCP, on standard input and output'
complete -c mem -n "__mem_at 'mem mcp' -eq 0" -a add -d 'Give the agent a server\'s tools'
complete -c mem -n "__mem_at 'mem mcp' -eq 0" -a list -d 'List the servers that the agent uses here'
complete -c mem -n "__mem_at 'mem mcp' -eq 0" -a remove -d 'Take a server\'s tools away'
complete -c mem -n "__mem_at 'mem mcp'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem mcp serve'" -l folder -r -F -d 'The repository to serve, if it is not the current folder\'s'
complete -c mem -n "__mem_at 'mem mcp serve'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem mcp add'" -l env -s e -x -d 'A variable for the command'
complete -c mem -n "__mem_at 'mem mcp add'" -l header -s H -x -d 'A header to send to the URL'
complete -c mem -n "__mem_at 'mem mcp add'" -l repo -d 'For this repository alone, and started in its root'
complete -c mem -n "__mem_at 'mem mcp add'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem mcp list'" -l json -d 'Print one line of JSON'
complete -c mem -n "__mem_at 'mem mcp list'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem mcp remove'" -l repo -d 'Only if it was added for this repository'
complete -c mem -n "__mem_at 'mem mcp remove'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem config' -eq 0" -a get -d 'Print a setting'
complete -c mem -n "__mem_at 'mem config' -eq 0" -a set -d 'Change a setting'
complete -c mem -n "__mem_at 'mem config' -eq 0" -a unset -d 'Put a setting back to its default'
complete -c mem -n "__mem_at 'mem config'" -l json -d 'Print one line of JSON'
complete -c mem -n "__mem_at 'mem config'" -l help -s h -d 'Show this message and exit'

complete -c mem -n "__mem_at 'mem config get'" -l help -s h -d 'Show this message and exit'
complete -c mem -n "__mem_at 'mem config get' -eq 0" -k -a '(__mem_ids settings)'

complete -c mem -n "__mem_at 'mem config set'" -l repo -d 'For this repository alone'
complete -c mem -n "__mem_at 'mem config set'" -l model -x -d 'For this model alone'
complete -c mem -n "__mem_at 'mem config set'" -l help -s h -d 'Show this message and exit'
complete -c mem -n "__mem_at 'mem config set' -eq 0" -k -a '(__mem_ids settings)'

complete -c mem -n "__mem_at 'mem config unset'" -l repo -d 'For this repository alone'
complete -c mem -n "__mem_at 'mem config unset'" -l model -x -d 'For this model alone'
complete -c mem -n "__mem_at 'mem config unset'" -l help -s h -d 'Show this message and exit'
complete -c mem -n "__mem_at 'mem config unset' -eq 0" -k -a '(__mem_ids settings)'
