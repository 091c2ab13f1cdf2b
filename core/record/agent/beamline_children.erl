%% The ids that supervisors have for the children that were there before the recording. A supervisor
%% is asked once, when an unnamed child of it has been seen to work, and only if it is small.
%% The process at the top of each application is labelled with the application's name.
-module(beamline_children).
-export([start/2, look_up/2]).
-export_type([children/0]).

-opaque children() :: pid() | none.

-define(LARGEST_HEAP_BYTES, 100000).
-define(MOST_PARENTS, 2000).
-define(CALL_MS, 1000).
-define(REST_MS, 10).
-define(APPLICATIONS_MS, 2000).

-spec start(beamline_link:link(), beamline_agent:settings()) -> children().
start(Link, #{aspects := Aspects}) ->
    case lists:member(labels, Aspects) of
        true -> beamline_guard:start_helper(fun() -> loop(Link, #{}) end);
        false -> none
    end.

-spec look_up(pid(), children()) -> ok.
look_up(_, none) ->
    ok;
look_up(Pid, Helper) ->
    Helper ! {look_up, Pid},
    ok.

-spec loop(beamline_link:link(), #{pid() => true}) -> no_return().
loop(Link, Seen) ->
    receive
        {look_up, _} = First when map_size(Seen) =:= 0 ->
            self() ! First,
            loop(Link, label_applications(Link, #{self() => true}));
        {look_up, Pid} when map_size(Seen) < ?MOST_PARENTS ->
            case process_info(Pid, [registered_name, parent]) of
                [{_, []}, {_, Parent}] when
                    is_pid(Parent), node(Parent) =:= node(), not is_map_key(Parent, Seen)
                ->
                    ask_if_supervisor(Link, Parent),
                    loop(Link, Seen#{Parent => true});
                _ ->
                    loop(Link, Seen)
            end;
        _ ->
            loop(Link, Seen)
    after ?APPLICATIONS_MS -> loop(Link, label_applications(Link, Seen))
    end.

-spec label_applications(beamline_link:link(), #{pid() => true}) -> #{pid() => true}.
label_applications(Link, Seen) ->
    Masters =
        try ets:match(ac_tab, {{application_master, '$1'}, '$2'}) of
            Rows -> [{Pid, Name} || [Name, Pid] <- Rows, is_pid(Pid), not is_map_key(Pid, Seen)]
        catch
            error:badarg -> []
        end,
    beamline_link:records(Link, [
        {event, early, undefined, {Pid, label, beamline_link:text("application ~ts", [Name])}}
     || {Pid, Name} <- Masters
    ]),
    maps:merge(Seen, maps:from_list([{Pid, true} || {Pid, _} <- Masters])).

-spec ask_if_supervisor(beamline_link:link(), pid()) -> ok.
ask_if_supervisor(Link, Parent) ->
    Bytes = beamline_process:heap_bytes(Parent),
    case
        is_integer(Bytes) andalso Bytes =< ?LARGEST_HEAP_BYTES andalso
            beamline_describe:process(Link, Parent, false)
    of
        [{process, _, _, _, _, supervisor, _, _, _} = Supervisor] ->
            Ids = [
                {event, early, undefined, {Child, child_id, beamline_shape:name(Id)}}
             || {Id, Child, _, _} <- which_children(Link, Parent),
                is_pid(Child),
                node(Child) =:= node()
            ],
            beamline_link:records(Link, [beamline_describe:as_hint(Supervisor) | Ids]);
        _ ->
            ok
    end,
    receive
    after ?REST_MS -> ok
    end.

-spec which_children(beamline_link:link(), pid()) -> list().
which_children(Link, Supervisor) ->
    Before = erlang:monotonic_time(),
    try gen_server:call(Supervisor, which_children, ?CALL_MS) of
        Children ->
            beamline_link:event(
                Link, Before, {Supervisor, asked, erlang:monotonic_time() - Before}
            ),
            [Child || is_list(Children), Child <- Children]
    catch
        exit:_ -> []
    end.
