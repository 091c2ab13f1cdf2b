%% Records a workload with the VM's own file trace port:
%%   erl -noshell -run scenario main NAME OUTPUT NUMBER...
-module(scenario).

-export([main/1]).

-define(PROCESSES, [procs, running, send, 'receive']).
-define(EVERYTHING, [exiting, garbage_collection, scheduler_id, ports | ?PROCESSES]).

-spec main([string()]) -> no_return().
main([Name, Output | Numbers]) ->
    %% A module that loads while tracing would add its own events.
    _ = [{module, _} = code:ensure_loaded(M) || M <- [workloads, shop, gen, gen_server, proc_lib, sys, timer]],
    ok = record(list_to_atom(Name), Output, [list_to_integer(Number) || Number <- Numbers]),
    halt(0).

-spec record(atom(), string(), [integer()]) -> ok.
record(checkout, Output, Sizes) ->
    run(Output, [timestamp | ?EVERYTHING], [], checkout, Sizes);
record(checkout_monotonic, Output, Sizes) ->
    run(Output, [monotonic_timestamp | ?EVERYTHING], [monotonic_timestamp], checkout, Sizes);
record(checkout_unprofiled, Output, Sizes) ->
    run(Output, [timestamp | ?EVERYTHING], none, checkout, Sizes);
record(ring_wrapped, Output, Sizes) ->
    run({Output, wrap, ".trc", 20000, 4}, [timestamp | ?PROCESSES], none, ring, Sizes);
record(mixed, Output, [Records]) ->
    record_mixed(Output, Records);
record(echo_ports, Output, []) ->
    run(Output, [timestamp | ?EVERYTHING], [], echo_ports, []);
record(Workload, Output, Sizes) ->
    run(Output, [timestamp, scheduler_id | ?PROCESSES], none, Workload, Sizes).

%% The workload runs in a process that was there before tracing began.
-spec run(term(), [atom()], [atom()] | none, atom(), [integer()]) -> ok.
run(Output, Flags, Profile, Workload, Sizes) ->
    Port = open_trace(Output, Profile),
    {Root, _} = Child = spawn_monitor(fun() -> receive go -> apply(workloads, Workload, Sizes) end end),
    1 = erlang:trace(Root, true, [{tracer, Port}, set_on_spawn | Flags]),
    NewPorts = case erlang:system_info(otp_release) of "18" -> new; _ -> new_ports end,
    _ = Workload =:= echo_ports andalso erlang:trace(NewPorts, true, [{tracer, Port}, timestamp, ports, running_ports]),
    Root ! go,
    workloads:await([Child]),
    close_trace(Port).

-spec open_trace(term(), [atom()] | none) -> port().
open_trace(Output, Profile) ->
    Port = (dbg:trace_port(file, Output))(),
    _ = Profile =:= none orelse erlang:system_profile(Port, [runnable_procs, scheduler | Profile]),
    Port.

%% Profile records that are still queued when profiling stops are lost, hence the pause.
-spec close_trace(port()) -> ok.
close_trace(Port) ->
    timer:sleep(100),
    _ = erlang:system_profile(undefined, []),
    _ = erlang:trace(all, false, [all]),
    Delivered = erlang:trace_delivered(all),
    receive {trace_delivered, all, Delivered} -> ok end,
    timer:sleep(100),
    true = port_close(Port),
    ok.

%% Every kind of record, in rounds until the file holds that many.
-spec record_mixed(string(), pos_integer()) -> ok.
record_mixed(Output, Records) ->
    Port = open_trace(Output, []),
    %% Before OTP 21 a file is a port. If it were traced, all that it read would be written to it again.
    {ok, File} = file:open(Output, [raw, read, binary]),
    _ = [erlang:trace_pattern(Function, true, [local]) || Function <- [{workloads, fib, 1}, {shop, handle_call, 3}]],
    _ = erlang:trace(new, true, [{tracer, Port}, timestamp, call, return_to, arity, running_ports | ?EVERYTHING]),
    shop:open(10),
    play_rounds(File, <<>>, Records),
    close_trace(Port).

-spec play_rounds(file:io_device(), binary(), integer()) -> ok.
play_rounds(_File, _Unread, Missing) when Missing =< 0 ->
    ok;
play_rounds(File, <<0, Size:32, _:Size/binary, Unread/binary>>, Missing) ->
    play_rounds(File, Unread, Missing - 1);
play_rounds(File, Unread, Missing) ->
    case file:read(File, 1 bsl 20) of
        {ok, More} ->
            play_rounds(File, <<Unread/binary, More/binary>>, Missing);
        eof ->
            workloads:mixed_round(),
            play_rounds(File, Unread, Missing)
    end.
