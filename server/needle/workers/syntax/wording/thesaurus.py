"""Words that programmers use for one another, and words that say nothing about code."""

STOP_WORDS = """
    a about after again against already also an and another any anything are as at be because been before being between
    both but by can code could did do does doing done during each either else even every for from gets given gives had
    happen happens has have how i if implement implementation implemented implements in instead into is it its
    just logic may me might more most must my of off on one only onto or other our out over own per rather same several
    shall should so some something such than that the their them then there these they this those though through to too
    two under until up upon us use used uses using very via was way we were what when where whether which while who
    whose why will with within would you your
"""

# One group a line. A word may be in several groups, and has the others of each as weaker matches.
GROUPS = """
    check validate verify ensure assert
    detect find discover locate search lookup guess infer sniff
    choose pick select determine decide resolve
    get fetch retrieve obtain
    read load
    write save store persist dump
    create make build construct instantiate new allocate generate
    delete remove drop discard erase purge prune evict
    strip trim remove
    skip ignore omit exclude filter
    merge combine join union concat
    split separate divide partition tokenize chunk
    convert transform translate turn coerce cast map
    replace substitute rewrite escape
    expand substitute interpolate
    placeholder variable template
    escape quote sanitize encode
    decode unescape unquote parse deserialize unmarshal
    serialize encode marshal stringify dump
    print show display render output emit format
    warn warning message notice
    report log record
    error exception failure fail panic
    raise throw
    reject refuse deny forbid disallow block prevent
    allow accept permit
    invalid malformed bad illegal corrupt broken
    safe secure allowed trusted
    avoid prevent guard protect safe
    start begin launch spawn run execute invoke
    stop end finish terminate exit quit kill abort halt
    cancel abort interrupt
    close shutdown release dispose cleanup teardown
    retry attempt again backoff
    wait sleep delay pause block
    timeout deadline expire ttl
    stale expired outdated old
    limit cap max maximum bound clamp restrict threshold exceed
    throttle rate debounce
    shorten truncate abbreviate ellipsis cut short
    abbreviated prefix partial
    pad align justify fill indent
    wrap fold
    grow expand extend resize enlarge reserve
    shrink compact reduce
    compress gzip deflate zip
    copy clone duplicate
    duplicate unique dedup distinct repeated twice
    sort order rank priority
    compare equal diff cmp
    match fit satisfy
    similar close closest near nearest fuzzy distance levenshtein
    suggest propose recommend hint
    typo mistyped misspelled spell unknown unrecognized
    cycle cyclic circular loop recursive itself
    recursive deep nested depth
    walk traverse visit iterate scan
    cache memoize remember reuse
    update modify change mutate edit alter
    changed modified dirty
    reset clear restore
    undo revert rollback
    reload refresh restart
    watch monitor observe poll listen
    notify signal emit dispatch broadcast publish
    send transmit post submit
    answer respond reply response
    register add install attach
    callback handler hook listener
    handle deal process
    normalize canonical clean
    calculate compute evaluate
    count number total
    size length width
    empty blank whitespace
    space whitespace tab
    missing absent exist
    exist available conflict collision collide taken
    default fallback
    override precedence overwrite
    option flag switch argument
    argument arg parameter param
    configuration config setting preference conf rc
    directory dir folder
    file path disk filename
    module package library lib import
    application app program
    command cmd subcommand
    environment env environ
    variable var
    function func fn method
    attribute attr property prop field member
    object obj instance
    dictionary dict map hash table
    list array slice vector sequence
    element item entry
    string str text
    character char rune codepoint
    number numeric num integer int digit
    decimal float fraction double
    round precision
    boolean bool
    null nil none undefined
    regex regexp pattern
    wildcard glob
    url uri link href
    host domain origin site
    address addr ip
    request req
    response res resp
    body payload content
    connection conn socket
    database db sql
    transaction tx atomic
    authenticate auth login credential
    authorize permission access
    password secret credential
    hide mask redact conceal
    hash digest checksum
    identity identifier key hash fingerprint
    sign signature hmac
    random shuffle rand
    time date timestamp clock
    duration interval elapsed
    language locale translation i18n
    color colour ansi style
    terminal tty console
    line newline eol
    bracket brace parenthesis paren
    status code
    message msg
    context ctx
    buffer buf
    index idx position offset
    previous prev last
    temporary temp tmp
    initialize init setup
    source src
    destination dest dst target
    reference ref pointer
    dependency depend require
    parallel concurrent thread worker
    lock mutex
    queue pending
    memory alloc heap
    parent ancestor inherit super
    child descendant sub
    help usage
    rename move
    symlink symbolic link
    uppercase lowercase case upper lower capitalize
    automatic auto
    result output outcome
"""
