# bash completion for mem. Written by `mem completions bash`.

# Sets `offer` to what may stand at a place: after a flag, at an argument's position, or (`-`) as a flag.
# Fails if the command has no such place.
_mem_offer() {
    case "$1:$2" in
        mem:-) offer='words --print -p --continue -c --resume --model -m --api-base --context-window --effort --yes -y --accept-edits --read-only --plan --no-sandbox --sandbox --incognito --max-steps --json --events --version --help -h' ;;
        mem:--print | mem:-p) offer='' ;;
        mem:--resume) offer='ids sessions' ;;
        mem:--model | mem:-m) offer='' ;;
        mem:--api-base) offer='' ;;
        mem:--context-window) offer='' ;;
        mem:--effort) offer='' ;;
        mem:--max-steps) offer='' ;;
        mem:0) offer='words recall list remember forget retire review sleep import export sync view share sessions show history why graph log undo trust connect hook doctor encrypt decrypt completions acp core mcp config' ;;
        'mem recall':-) offer='words -k --kind --since --until --as-of --file --all-repos --mode --by --auto --answer --json --help -h' ;;
        'mem recall':-k) offer='' ;;
        'mem recall':--kind) offer='words message fact procedure summary commit document' ;;
        'mem recall':--since) offer='' ;;
        'mem recall':--until) offer='' ;;
        'mem recall':--as-of) offer='' ;;
        'mem recall':--file) offer=files ;;
        'mem recall':--mode) offer='words hybrid keyword vector graph' ;;
        'mem recall':--by) offer='words message session' ;;
        'mem recall':[0-9]*) offer='' ;;
        'mem list':-) offer='words --kind --status --origin --file --all-repos --json --help -h' ;;
        'mem list':--kind) offer='words fact procedure summary commit document' ;;
        'mem list':--status) offer='words current stale superseded pending' ;;
        'mem list':--origin) offer='words user observed inferred' ;;
        'mem list':--file) offer=files ;;
        'mem remember':-) offer='words --core --section --never-run --never-edit --global --kind --file --replaces --at --json --help -h' ;;
        'mem remember':--section) offer='' ;;
        'mem remember':--never-run) offer='' ;;
        'mem remember':--never-edit) offer='' ;;
        'mem remember':--kind) offer='words fact procedure' ;;
        'mem remember':--file) offer=files ;;
        'mem remember':--replaces) offer='ids facts' ;;
        'mem remember':--at) offer='' ;;
        'mem remember':[0-9]*) offer='' ;;
        'mem forget':-) offer='words --substring --session --before --keep-facts --all --all-repos --local --dry-run --full --yes -y --force --json --help -h' ;;
        'mem forget':--session) offer='ids sessions' ;;
        'mem forget':--before) offer='' ;;
        'mem forget':[0-9]*) offer='ids all' ;;
        'mem retire':-) offer='words --at --json --help -h' ;;
        'mem retire':--at) offer='' ;;
        'mem retire':0) offer='ids facts' ;;
        'mem review':-) offer='words --approve --reject --json --help -h' ;;
        'mem review':--approve) offer='ids pending' ;;
        'mem review':--reject) offer='ids pending' ;;
        'mem sleep':-) offer='words --dry-run --budget --json --help -h' ;;
        'mem sleep':--budget) offer='' ;;
        'mem import':-) offer='words --git --trust --include-forgotten --yes -y --json --help -h' ;;
        'mem import':[0-9]*) offer=files ;;
        'mem export':-) offer='words --no-global --help -h' ;;
        'mem sync':-) offer='words --all-repos --yes -y --keep --resume --full --json --help -h' ;;
        'mem view':-) offer='words --out --help -h' ;;
        'mem view':--out) offer=files ;;
        'mem share':-) offer='words --withdraw --json --help -h' ;;
        'mem share':0) offer='ids facts' ;;
        'mem sessions':-) offer='words -n --json --help -h' ;;
        'mem sessions':-n) offer='' ;;
        'mem show':-) offer='words --json --help -h' ;;
        'mem show':0) offer='ids all' ;;
        'mem history':-) offer='words -n --json --help -h' ;;
        'mem history':-n) offer='' ;;
        'mem history':0) offer=files ;;
        'mem why':-) offer='words --turn --json --help -h' ;;
        'mem why':--turn) offer='' ;;
        'mem why':0) offer='ids sessions' ;;
        'mem graph':-) offer='words --as-of --history --json --help -h' ;;
        'mem graph':--as-of) offer='' ;;
        'mem graph':[0-9]*) offer='' ;;
        'mem log':-) offer='words --json --help -h' ;;
        'mem undo':-) offer='words --help -h' ;;
        'mem trust':-) offer='words --yes -y --remove --help -h' ;;
        'mem connect':-) offer='words --remove --yes -y --help -h' ;;
        'mem connect':0) offer='words claude codex gemini' ;;
        'mem hook':-) offer='words --no-quiet --quiet --help -h' ;;
        'mem hook':0) offer='' ;;
        'mem doctor':-) offer='words --repair --online --json --help -h' ;;
        'mem encrypt':-) offer='words --help -h' ;;
        'mem decrypt':-) offer='words --help -h' ;;
        'mem completions':-) offer='words --help -h' ;;
        'mem completions':0) offer='words bash zsh fish' ;;
        'mem acp':-) offer='words --model -m --yes -y --read-only --no-sandbox --sandbox --help -h' ;;
        'mem acp':--model | 'mem acp':-m) offer='' ;;
        'mem core':-) offer='words --global --help -h' ;;
        'mem core':0) offer='words edit path log revert' ;;
        'mem core edit':-) offer='words --global --help -h' ;;
        'mem core path':-) offer='words --global --help -h' ;;
        'mem core log':-) offer='words --global --json --help -h' ;;
        'mem core revert':-) offer='words --global --help -h' ;;
        'mem core revert':0) offer='' ;;
        'mem mcp':-) offer='words --help -h' ;;
        'mem mcp':0) offer='words serve add list remove' ;;
        'mem mcp serve':-) offer='words --folder --help -h' ;;
        'mem mcp serve':--folder) offer=files ;;
        'mem mcp add':-) offer='words --env -e --header -H --repo --help -h' ;;
        'mem mcp add':--env | 'mem mcp add':-e) offer='' ;;
        'mem mcp add':--header | 'mem mcp add':-H) offer='' ;;
        'mem mcp add':0) offer='' ;;
        'mem mcp add':[0-9]*) offer='' ;;
        'mem mcp list':-) offer='words --json --help -h' ;;
        'mem mcp remove':-) offer='words --repo --help -h' ;;
        'mem mcp remove':0) offer='' ;;
        'mem config':-) offer='words --json --help -h' ;;
        'mem config':0) offer='words get set unset' ;;
        'mem config get':-) offer='words --help -h' ;;
        'mem config get':0) offer='ids settings' ;;
        'mem config set':-) offer='words --repo --model --help -h' ;;
        'mem config set':--model) offer='' ;;
        'mem config set':0) offer='ids settings' ;;
        'mem config set':1) offer='' ;;
        'mem config unset':-) offer='words --repo --model --help -h' ;;
        'mem config unset':--model) offer='' ;;
        'mem config unset':0) offer='ids settings' ;;
        *) offer=; return 1 ;;
    esac
}

# Sets `words` to the words up to the cursor. Bash splits them at `=` and `:`, which mem does not.
_mem_words() {
    local line=${COMP_LINE:0:COMP_POINT} word gap i
    for ((i = 0; i <= COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        gap=${line%%[![:space:]]*}
        line=${line#"$gap"}
        ((i == COMP_CWORD)) && word=$line
        line=${line#"$word"}
        if [[ -n $gap || $i -eq 0 ]]; then words+=("$word"); else words[${#words[@]} - 1]+=$word; fi
    done
}

_mem() {
    local -a words=() candidates=()
    local command=mem position=0 flag='' only_arguments='' offer word i
    _mem_words
    for ((i = 1; i < ${#words[@]} - 1; i++)); do
        word=${words[i]}
        if [[ -n $flag ]]; then
            flag=
        elif [[ -z $only_arguments && $word == -- ]]; then
            only_arguments=1
        elif [[ -z $only_arguments && $word == -?* ]]; then
            # In `-ym`, the last letter is the flag that may take the next word.
            [[ $word =~ ^-[[:alpha:]]+$ ]] && ! _mem_offer "$command" "${word:0:2}" && word=-${word: -1}
            _mem_offer "$command" "$word" && flag=$word
        elif ((position == 0)) && _mem_offer "$command $word" -; then
            command="$command $word"
        else
            position=$((position + 1))
        fi
    done

    local typed=${words[${#words[@]} - 1]}
    if [[ -n $flag ]]; then
        _mem_offer "$command" "$flag"
    elif [[ -z $only_arguments && $typed == --*=* ]]; then
        _mem_offer "$command" "${typed%%=*}"
        typed=${typed#*=}
    elif [[ -z $only_arguments && $typed == -* ]]; then
        _mem_offer "$command" -
    else
        _mem_offer "$command" "$position"
    fi

    COMPREPLY=()
    case $offer in
        files) return 0 ;; # With no reply, readline completes file names itself.
        words\ *) IFS=' ' read -ra candidates <<<"${offer#words }" ;;
        ids\ *)
            while IFS=$'\t' read -r word _; do
                candidates+=("$word")
            done < <(command mem ids "${offer#ids }" 2>/dev/null </dev/null)
            ;;
    esac
    compopt +o default 2>/dev/null
    # Not `compgen -W`, which would expand what it is given.
    for word in ${candidates[@]+"${candidates[@]}"}; do
        if [[ -n $word && $word == "${typed#[\"\']}"* ]]; then
            printf -v word %q "$word"
            COMPREPLY+=("$word")
        fi
    done
    return 0
}

complete -o default -F _mem mem
