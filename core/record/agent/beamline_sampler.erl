%% The NIF's sampler of stacks. It reads the VM's private structures, so it runs only on releases
%% that it was tested on, and only once a self-test has given a known stack back.
-module(beamline_sampler).
-export([test/1, start/3, tend/0]).

-define(TESTED_RELEASES, ["25", "26", "27", "28", "29"]).
-define(WAIT_MS, 2000).

%% After the NIF has started, and before any process is traced.
-spec test(beamline_agent:settings()) -> ok | {error, string()}.
test(#{rate := Rate}) ->
    IsTested = lists:member(erlang:system_info(otp_release), ?TESTED_RELEASES),
    IsJit =
        erlang:system_info(emu_flavor) =:= jit andalso
            lists:prefix("x86_64", erlang:system_info(system_architecture)),
    case {IsTested, IsJit} of
        {false, _} -> {error, "that was not tested on this release of OTP"};
        {_, false} -> {error, "that needs the JIT on x86-64"};
        _ -> run_test(Rate)
    end.

-spec run_test(pos_integer()) -> ok | {error, string()}.
run_test(Rate) ->
    _ = tend(),
    Agent = self(),
    {Subject, Monitor} = spawn_opt(fun() -> subject(Agent, Rate) end, [monitor, {priority, high}]),
    IsFound = await(Subject) =:= true andalso is_waiting(Subject, ?WAIT_MS),
    Frames =
        case IsFound andalso beamline_tracer:test_stacks({waiting, await_word}) of
            true ->
                Subject ! go,
                await(Subject);
            false ->
                []
        end,
    exit(Subject, kill),
    receive
        {'DOWN', Monitor, _, _, _} -> ok
    end,
    case Frames of
        [test_stacks, take_sample, subject] -> ok;
        _ -> {error, "the self-test of that failed"}
    end.

-spec await(pid()) -> term().
await(Subject) ->
    receive
        {Subject, Result} -> Result
    after ?WAIT_MS -> timeout
    end.

-spec is_waiting(pid(), non_neg_integer()) -> boolean().
is_waiting(_, 0) ->
    false;
is_waiting(Subject, Attempts) ->
    process_info(Subject, status) =:= {status, waiting} orelse
        receive
        after 1 -> is_waiting(Subject, Attempts - 1)
        end.

-spec subject(pid(), pos_integer()) -> term().
subject(Agent, Rate) ->
    {memory, Bytes} = process_info(self(), memory),
    OwnBytes = Bytes - beamline_process:heap_bytes(self()),
    Agent ! {self(), beamline_tracer:test_stacks({running, OwnBytes})},
    await_word(),
    Agent ! take_sample(Rate).

-spec await_word() -> ok.
await_word() ->
    receive
        _ -> ok
    end.

-spec take_sample(pos_integer()) -> {pid(), term()}.
take_sample(Rate) ->
    Frames = beamline_tracer:test_stacks({signal, Rate}),
    {self(), Frames}.

%% Gives the settings, with the sampler that is to be used.
-spec start(beamline_link:link(), beamline_agent:settings(), beamline_select:selection()) ->
    beamline_agent:settings().
start(Link, #{sampler := signals, rate := Rate} = Settings, Selection) ->
    Describes =
        case Settings of
            #{mode := trace} -> awaited;
            #{has_history := true} -> again;
            _ -> all
        end,
    IsEveryone = beamline_select:is_everyone(Selection),
    Asked = {Rate, erlang:system_info(process_limit), IsEveryone, Describes},
    case beamline_tracer:start_sampler(Asked) of
        true when IsEveryone ->
            Settings;
        true ->
            beamline_select:foreach(fun beamline_tracer:select/1, Selection),
            Settings;
        false ->
            start(
                Link, Settings#{sampler := {error, "the system gave no timers for that"}}, Selection
            )
    end;
start(Link, #{sampler := {error, Cause}} = Settings, _) ->
    beamline_link:warn(Link, asked_stacks, [
        "has its stacks sampled by asking its processes, which misses BIFs, NIFs and waits. A "
        "signal could not be used, since ",
        Cause,
        "."
    ]),
    Settings#{sampler := questions};
start(_, Settings, _) ->
    Settings.

%% At each of the agent's ticks. False once the sampler has found that it cannot sample waits.
-spec tend() -> boolean().
tend() ->
    beamline_tracer:tend_sampler(erlang:system_info(atom_count)).
