%% Who holds the node's memory: the largest processes and tables, and a sample of the other
%% processes that stands for them all. It takes a hundredth of one scheduler at most. Between two
%% scans of a large node it follows the few largest.
-module(beamline_holders).
-export([run/2]).

%% Bytes. `used' leaves out the room on its heaps that is empty. With a long mailbox they are not
%% known, since the VM would walk that.
-record(held, {
    pid :: pid(),
    bytes :: non_neg_integer(),
    used :: non_neg_integer(),
    binaries :: non_neg_integer(),
    mailbox :: non_neg_integer(),
    is_known = true :: boolean(),
    has_slices = false :: boolean()
}).

-record(scan, {
    stride :: pos_integer(),
    looks_at_all :: boolean(),
    by_bytes = beamline_ranking:new(50) :: beamline_ranking:ranking(),
    by_binaries = beamline_ranking:new(25) :: beamline_ranking:ranking(),
    by_references = beamline_ranking:new(10) :: beamline_ranking:ranking(),
    by_mailbox = beamline_ranking:new(10) :: beamline_ranking:ranking(),
    sample = [] :: [#held{}],
    known_bytes = 0 :: non_neg_integer(),
    known_binaries = 0 :: non_neg_integer(),
    count = 0 :: non_neg_integer()
}).

-record(state, {
    context :: beamline_agent:context(),
    started :: integer(),
    scan_due :: integer(),
    followed = {[], []} :: {[pid()], [ets:table()]},
    %% Those of the last scan. The recording knows who they are.
    listed = #{} :: #{pid() => true},
    described = #{} :: #{pid() => true}
}).

-define(SAMPLE_SIZE, 500).
-define(MOST_TABLES, 50).
-define(FOLLOWED, 5).
-define(REST_PER_SCAN, 100).
%% Among more processes than this, it passes over the small ones that have hardly run.
-define(MOST_LOOKED_AT, 20000).
-define(LARGE_HEAP_WORDS, 4096).
-define(MANY_REDUCTIONS, 100000).
-define(PROCESSES_BETWEEN_PAUSES, 2000).
%% Nobody is woken for less than these.
-define(LARGE_BYTES, 500000).
-define(LONG_MAILBOX, 20).
-define(BYTES_PER_REFERENCE, 48).
-define(SMALLEST_SHARED_BINARY, 64).
%% Listing so many keeps a process from its work for a few milliseconds.
-define(MOST_REFERENCES_LISTED, 200000).
%% It looks often at first, so that a short recording shows growth too.
-define(SHORTEST_INTERVAL_MS, 150).
-define(LONGEST_INTERVAL_MS, 2000).
-define(LOOKS_SO_FAR, 25).

-spec run(beamline_agent:context(), beamline_agent:settings()) -> no_return().
run(Context, Settings) ->
    Now = erlang:monotonic_time(millisecond),
    loop(#state{context = Context, started = Now, scan_due = Now}, Settings).

-spec loop(#state{}, beamline_agent:settings()) -> no_return().
loop(#state{context = #{is_open := IsOpen}, started = Started, scan_due = Due} = State, Before) ->
    Settings = beamline_samplers:await_aspect([memory], Before),
    Now = erlang:monotonic_time(millisecond),
    Next =
        case IsOpen() of
            true when Now >= Due -> scan(State, Settings);
            true -> follow(State);
            false -> State
        end,
    garbage_collect(),
    Interval = min(
        max((Now - Started) div ?LOOKS_SO_FAR, ?SHORTEST_INTERVAL_MS), ?LONGEST_INTERVAL_MS
    ),
    loop(Next, beamline_samplers:sleep(Interval, Settings)).

-spec scan(#state{}, beamline_agent:settings()) -> #state{}.
scan(#state{context = Context} = State, Settings) ->
    #{link := Link, scanner := Scanner, selection := Selection} = Context,
    {Work, {Scan, Tables}} = beamline_scanner:run(Scanner, fun() ->
        {add_sliced(Link, scan_processes(Selection)), beamline_tables:largest(?MOST_TABLES)}
    end),
    [ByBytes, ByBinaries, ByMailbox] = [
        lists:reverse(beamline_ranking:subjects(Ranking))
     || Ranking <- [Scan#scan.by_bytes, Scan#scan.by_binaries, Scan#scan.by_mailbox]
    ],
    Largest = lists:ukeysort(#held.pid, ByBinaries ++ ByBytes ++ ByMailbox),
    Others = [
        Held
     || #held{pid = Pid} = Held <- Scan#scan.sample, not lists:keymember(Pid, #held.pid, Largest)
    ],
    Rows =
        [row(Held, 1) || Held <- add_mailboxes(Link, Largest, Scan)] ++
            [row(Held, Scan#scan.stride) || Held <- Others],
    TableRows = table_rows(Tables, Selection),
    Followed = lists:usort([
        Pid
     || Ranked <- [ByBytes, ByBinaries, ByMailbox],
        #held{pid = Pid} = Held <- lists:sublist(Ranked, ?FOLLOWED),
        is_large(Held)
    ]),
    Pids =
        [element(1, Row) || Row <- Rows] ++
            [Owner || {_, _, Owner, _, _} <- TableRows, is_pid(Owner)],
    Introduced = describe(Followed, list(Pids, Settings, State)),
    beamline_link:records(Link, [{holders, erlang:monotonic_time(), Rows, TableRows}]),
    Sliced = [Pid || #held{pid = Pid, has_slices = true} <- ByBinaries],
    Introduced#state{
        scan_due = erlang:monotonic_time(millisecond) + ?REST_PER_SCAN * Work div 1000000,
        followed = {Followed -- Sliced, lists:sublist(Tables, ?FOLLOWED)}
    }.

-spec is_large(#held{}) -> boolean().
is_large(#held{bytes = Bytes, binaries = Binaries, mailbox = Mailbox}) ->
    Bytes + Binaries >= ?LARGE_BYTES orelse Mailbox >= ?LONG_MAILBOX.

%% Rows of no weight are part of no sum.
-spec follow(#state{}) -> #state{}.
follow(
    #state{context = #{link := Link, selection := Selection}, followed = {Pids, Tables}} = State
) ->
    Rows = [
        row(Held, 0)
     || Pid <- Pids,
        {_, Length} <- [process_info(Pid, message_queue_len)],
        Length < ?LONG_MAILBOX,
        #held{} = Held <- [measure(Pid, Length, 0)]
    ],
    beamline_link:records(Link, [
        {holders, erlang:monotonic_time(), Rows, table_rows(Tables, Selection)}
    ]),
    State.

-spec scan_processes(beamline_select:selection()) -> #scan{}.
scan_processes(Selection) ->
    Count = erlang:system_info(process_count),
    First = #scan{stride = stride(Count, 1), looks_at_all = Count =< ?MOST_LOOKED_AT},
    beamline_process:fold(fun(Pid, Scan) -> see(Pid, Selection, count(Scan)) end, First).

%% A power of two, so that a larger one takes some of the same processes.
-spec stride(non_neg_integer(), pos_integer()) -> pos_integer().
stride(Count, Stride) when Count =< Stride * ?SAMPLE_SIZE -> Stride;
stride(Count, Stride) -> stride(Count, 2 * Stride).

%% Its priority is high, so it lets others run now and then.
-spec count(#scan{}) -> #scan{}.
count(#scan{count = Count} = Scan) when
    Count rem ?PROCESSES_BETWEEN_PAUSES =:= ?PROCESSES_BETWEEN_PAUSES - 1
->
    receive
    after 1 -> Scan#scan{count = Count + 1}
    end;
count(#scan{count = Count} = Scan) ->
    Scan#scan{count = Count + 1}.

%% None of these items wakes it.
-spec see(pid(), beamline_select:selection(), #scan{}) -> #scan{}.
see(Pid, Selection, #scan{stride = Stride, known_bytes = Known} = Scan) ->
    case process_info(Pid, [message_queue_len, heap_size, reductions]) of
        [{_, Length}, {_, Words}, {_, Reductions}] ->
            IsInSample = erlang:phash2(Pid, Stride) =:= 0,
            IsOfInterest =
                Scan#scan.looks_at_all orelse IsInSample orelse Length > 1 orelse
                    Words >= ?LARGE_HEAP_WORDS orelse Reductions >= ?MANY_REDUCTIONS,
            case IsOfInterest andalso measure(Pid, Length, Words) of
                #held{bytes = Bytes, binaries = Binaries} = Held ->
                    Counted = Scan#scan{
                        known_bytes = Known + Bytes,
                        known_binaries = Scan#scan.known_binaries + Binaries
                    },
                    case beamline_select:has(Pid, Selection) of
                        true -> rank(Held, IsInSample, Counted);
                        false -> Counted
                    end;
                _ ->
                    Scan#scan{known_bytes = Known + beamline_process:with_own_bytes(Words)}
            end;
        undefined ->
            Scan
    end.

-spec rank(#held{}, boolean(), #scan{}) -> #scan{}.
rank(#held{bytes = Bytes, binaries = Binaries, mailbox = Mailbox} = Held, IsInSample, Scan) ->
    Scan#scan{
        by_bytes = beamline_ranking:add(Bytes, Held, Scan#scan.by_bytes),
        by_binaries = beamline_ranking:add(Binaries, Held, Scan#scan.by_binaries),
        by_references = beamline_ranking:add(most_references(Held), Held, Scan#scan.by_references),
        by_mailbox = beamline_ranking:add(Mailbox - ?LONG_MAILBOX + 1, Held, Scan#scan.by_mailbox),
        sample = [Held || IsInSample] ++ Scan#scan.sample
    }.

-spec most_references(#held{}) -> non_neg_integer().
most_references(#held{used = Used, binaries = Binaries}) ->
    min(Used div ?BYTES_PER_REFERENCE, Binaries div ?SMALLEST_SHARED_BINARY).

%% Before OTP 27, a slice that came in a message counts only as its own size, though it keeps the
%% whole binary alive. Where much is missing, those with the most binaries are asked to list them.
-spec add_sliced(beamline_link:link(), #scan{}) -> #scan{}.
add_sliced(Link, #scan{known_binaries = Known, by_binaries = ByBinaries} = Scan) ->
    IsOld = list_to_integer(erlang:system_info(otp_release)) < 27,
    Sliced = [
        Held#held{binaries = Bytes, has_slices = true}
     || IsOld andalso vm_bytes(binary) > 2 * Known + ?LARGE_BYTES,
        #held{pid = Pid} = Held <- beamline_ranking:subjects(Scan#scan.by_references),
        most_references(Held) =< ?MOST_REFERENCES_LISTED,
        [{binary, Listed}] <- [beamline_process:ask(Link, Pid, [binary])],
        Bytes <- [lists:sum([Size || {_, Size, _} <- lists:ukeysort(1, Listed)])],
        Bytes > 2 * Held#held.binaries
    ],
    Add = fun(Held, Ranking) -> beamline_ranking:add(Held#held.binaries, Held, Ranking) end,
    Scan#scan{by_binaries = lists:foldl(Add, ByBinaries, Sliced)}.

-spec measure(pid(), non_neg_integer(), non_neg_integer()) -> #held{} | gone.
measure(Pid, Length, YoungWords) ->
    case beamline_process:heaps(Pid, Length) of
        {Words, UsedWords, BinaryWords} ->
            #held{
                pid = Pid,
                bytes = beamline_process:with_own_bytes(Words),
                used = beamline_process:with_own_bytes(UsedWords),
                binaries = BinaryWords * erlang:system_info(wordsize),
                mailbox = Length
            };
        unknown ->
            Bytes = beamline_process:with_own_bytes(YoungWords),
            #held{
                pid = Pid,
                bytes = Bytes,
                used = Bytes,
                binaries = 0,
                mailbox = Length,
                is_known = false
            };
        gone ->
            gone
    end.

%% A process with some messages is asked what they take. Those with very many share what is then
%% left of the VM's sum for all processes, by the lengths of their mailboxes.
-spec add_mailboxes(beamline_link:link(), [#held{}], #scan{}) -> [#held{}].
add_mailboxes(Link, Largest, #scan{known_bytes = Known}) ->
    {Short, Long} = lists:partition(fun(#held{is_known = IsKnown}) -> IsKnown end, Largest),
    Asked = [grow(Held, ask_for_rest(Link, Held)) || Held <- Short],
    Added =
        lists:sum([Held#held.bytes || Held <- Asked]) -
            lists:sum([Held#held.bytes || Held <- Short]),
    Messages = lists:sum([Held#held.mailbox || Held <- Long]),
    Rest =
        case Long of
            [] -> 0;
            _ -> vm_bytes(processes_used) - Known - Added
        end,
    Asked ++ [grow(Held, Rest * Held#held.mailbox div Messages) || Held <- Long].

-spec ask_for_rest(beamline_link:link(), #held{}) -> integer().
ask_for_rest(Link, #held{pid = Pid, bytes = Bytes, mailbox = Mailbox}) ->
    case Mailbox >= ?LONG_MAILBOX andalso beamline_process:memory(Link, Pid) of
        All when is_integer(All) -> All - Bytes;
        _ -> 0
    end.

-spec vm_bytes(processes_used | binary) -> non_neg_integer().
vm_bytes(Part) ->
    try
        erlang:memory(Part)
    catch
        error:notsup -> 0
    end.

-spec grow(#held{}, integer()) -> #held{}.
grow(#held{bytes = Bytes, used = Used} = Held, More) ->
    Held#held{bytes = Bytes + max(More, 0), used = Used + max(More, 0)}.

-spec row(#held{}, non_neg_integer()) -> tuple().
row(#held{pid = Pid, bytes = Bytes, used = Used, binaries = Binaries} = Held, Weight) ->
    KnownBinaries =
        case Held#held.is_known of
            true -> Binaries;
            false -> unknown
        end,
    {Pid, Weight, Bytes, Used, KnownBinaries, Held#held.mailbox}.

-spec table_rows([ets:table()], beamline_select:selection()) -> [tuple()].
table_rows(Tables, Selection) ->
    Shown = fun(Owner) ->
        case beamline_select:has(Owner, Selection) of
            true -> Owner;
            false -> undefined
        end
    end,
    [
        {Name, Number, Shown(Owner), Bytes, Objects}
     || Table <- Tables, {Name, Number, Owner, Bytes, Objects} <- beamline_tables:describe(Table)
    ].

%% Where births are not traced, as between bursts, the recording has to be told who they are.
-spec list([pid()], beamline_agent:settings(), #state{}) -> #state{}.
list(All, #{mode := Mode}, #state{context = #{link := Link}, listed = Listed} = State) ->
    Pids = [Pid || Pid <- All, Mode =/= trace orelse beamline_trace:flag_bits(Pid) =:= 0],
    beamline_link:records(Link, [
        beamline_describe:as_hint(Process)
     || Pid <- lists:usort(Pids),
        not is_map_key(Pid, Listed),
        Process <- beamline_describe:list(Pid, #{})
    ]),
    State#state{listed = maps:from_keys(Pids, true)}.

-spec describe([pid()], #state{}) -> #state{}.
describe(Pids, #state{context = Context, described = Described} = State) ->
    _ = [beamline_describe:title(Context, Pid) || Pid <- Pids, not is_map_key(Pid, Described)],
    State#state{described = maps:from_keys(Pids, true)}.
