%% The self-test by which the NIF finds what it reads of the VM's private structures. It puts a
%% process into known states, and shows the NIF terms whose sizes are known.
-module(beamline_layout).
-export([test/0]).

-define(WAIT_MS, 2000).

%% Gives the names of what was confirmed. Whatever goes wrong only leaves less confirmed.
-spec test() -> [atom()].
test() ->
    {Subject, Monitor} = spawn_opt(fun serve/0, [monitor, {fullsweep_after, 100}]),
    try
        test_process(Subject),
        test_binaries(),
        test_literals()
    catch
        _:_ -> ok
    end,
    exit(Subject, kill),
    receive
        {'DOWN', Monitor, _, _, _} -> ok
    end,
    case beamline_tracer:test_layout('end') of
        Confirmed when is_list(Confirmed) -> Confirmed
    end.

-spec serve() -> no_return().
serve() ->
    receive
        {From, Job} ->
            Job(),
            From ! {self(), done}
    end,
    serve().

%% Has the subject do the job, and waits until it waits again.
-spec run(pid(), fun(() -> term())) -> ok.
run(Subject, Job) ->
    Subject ! {self(), Job},
    receive
        {Subject, done} -> await_status(Subject, waiting, ?WAIT_MS)
    after ?WAIT_MS -> error(timeout)
    end.

-spec await_status(pid(), atom(), non_neg_integer()) -> ok.
await_status(Subject, Status, Attempts) when Attempts > 0 ->
    case process_info(Subject, status) of
        {status, Status} -> ok;
        _ -> receive
            after 1 -> await_status(Subject, Status, Attempts - 1)
            end
    end.

-spec step(tuple()) -> ok.
step(Step) ->
    _ = beamline_tracer:test_layout(Step),
    ok.

-spec test_process(pid()) -> ok.
test_process(Subject) ->
    {memory, Bytes} = process_info(Subject, memory),
    OwnBytes = Bytes - beamline_process:heap_bytes(Subject),
    run(Subject, fun() ->
        step({'begin', OwnBytes}),
        step({state, running, false})
    end),
    step({state, waiting, false}),
    true = erlang:suspend_process(Subject),
    await_status(Subject, suspended, ?WAIT_MS),
    step({state, suspended, false}),
    true = erlang:resume_process(Subject),
    run(Subject, fun() -> process_flag(priority, high) end),
    run(Subject, fun() -> step({state, running, true}) end),
    step({state, waiting, true}),
    run(Subject, fun() -> put(?MODULE, first) end),
    step({dictionary, ?MODULE, 1}),
    lists:foreach(fun(Count) -> test_keys(Subject, Count) end, [12, 40]),
    lists:foreach(fun(Length) -> test_heaps(Subject, Length) end, [30, 70]).

-spec test_keys(pid(), pos_integer()) -> ok.
test_keys(Subject, Count) ->
    Sought = ['$initial_call', '$process_label', process_name, elixir_compiler_file],
    Keys = [?MODULE | Sought] ++ lists:seq(6, Count),
    run(Subject, fun() -> lists:foreach(fun(Key) -> put(Key, first) end, Keys) end),
    step({keys, Count}).

%% A list that survives two collections is on the old heap, and one that survives one is not.
-spec test_heaps(pid(), pos_integer()) -> ok.
test_heaps(Subject, Length) ->
    Keep = fun(Key) ->
        put({Key, Length}, lists:seq(1, Length)),
        garbage_collect(self(), [{type, minor}])
    end,
    run(Subject, fun() -> lists:foreach(Keep, [old, older, young]) end),
    {_, Info} = process_info(Subject, garbage_collection_info),
    step({heaps, proplists:get_value(heap_size, Info), proplists:get_value(old_heap_size, Info)}).

%% Small and large ones, parts of those, parts that start within a byte, and one that can grow.
-spec test_binaries() -> ok.
test_binaries() ->
    Whole = [binary:copy(<<"x">>, Size) || Size <- [11, 43, 300, 5003]],
    Parts = [binary:part(Binary, 2, byte_size(Binary) - 5) || Binary <- Whole],
    Unaligned = [cut_bits(Binary) || Binary <- Whole],
    Appended = [<<Binary/binary, 1>> || Binary <- Whole],
    step(
        {binaries, [
            {Binary, byte_size(Binary)}
         || Binary <- Whole ++ Parts ++ Unaligned ++ Appended
        ]}
    ).

-spec cut_bits(binary()) -> binary().
cut_bits(Binary) ->
    Size = byte_size(Binary) - 2,
    <<_:3, Middle:Size/binary, _/bits>> = Binary,
    Middle.

%% The empty tuple is the first literal that a VM makes.
-spec test_literals() -> ok.
test_literals() ->
    Mappers = erlang:system_info({allocator, erts_mmap}),
    Options = proplists:get_value(options, proplists:get_value(literal_mmap, Mappers)),
    step({literals, proplists:get_value(scs, Options), {}, [{?MODULE, literal}], {self()}}).
